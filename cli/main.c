#include <signal.h>
#include <stdlib.h>

#include "inputs.h"
#include "report.h"
#include "run.h"
#include "terminal.h"
#include "verify.h"

static bool describe_inputs(const arguments *given, const path_list *inputs) {
    bool all_read = true;
    for (int i = 0; i < inputs->count; i++)
        require_json_text(inputs->paths[i]);
    for (int i = 0; i < inputs->count; i++) {
        input loaded = {};
        char *error = load_input(given, inputs->paths[i], &loaded);
        if (error)
            print_error(inputs->paths[i], error);
        else
            write_info_line(stdout, inputs->paths[i], &loaded.selected);
        all_read &= !error;
        seg_io_free(&loaded.stored.image);
        free(error);
    }
    return all_read;
}

static bool run_on_inputs(const arguments *given) {
    path_list inputs = gather_inputs(given);
    const bool succeeded = (given->info ? describe_inputs : segment_inputs)(given, &inputs);
    free_paths(&inputs);
    return succeeded;
}

int main(int argc, char **argv) {
    arguments given = parse_arguments(argc, argv);
    bool succeeded = given.verify ? verify_report(&given) : run_on_inputs(&given);
    free_arguments(&given);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        print_error("standard output", "cannot write");
        succeeded = false;
    }
    if (interruption()) {
        (void)fputs("segment-cli: interrupted\n", stderr);
        (void)raise(interruption()); /* so that a shell's loop stops too */
    }
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
