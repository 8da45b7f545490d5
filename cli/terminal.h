/* What a person sees and does: progress, summaries, errors and Ctrl-C. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "outcome.h"

double seconds_now();

/* After the first signal the run winds down, and leaves no temporary file. A second ends it. */
void catch_interrupts();
/* The signal, or 0. */
int interruption();

typedef struct progress_line {
    double shown_at;
    bool is_shown;
} progress_line;

/* Shows only on a terminal, and not for quick jobs. */
progress_line new_progress_line();
void show_progress(progress_line *line, const seg_result *so_far);
void show_batch(progress_line *line, int done, int count, double seconds);
void clear_progress(progress_line *line);

typedef struct size_text {
    char text[64];
} size_text;
size_text size_of(const seg_image *image);

void print_summary(const arguments *given, const task *planned, const outcome *done);
/* Prints nothing unless both counts of inputs are positive. */
void warn_of_mixed_polarity(int bright_count, int dark_count);
void print_error(const char *subject, const char *message);

#endif
