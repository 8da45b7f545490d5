/* Gives each removed object to the phase with which it shares the largest boundary.
 *
 * Only objects that stay count as neighbours, so that no removed object survives by joining
 * another. One that touches none waits until a neighbour has been reassigned: the objects are taken
 * by their depth in the contact graph, and those of equal depth do not see each other's results. */
#include "objects.h"

/* Voxel faces between a removed object and a neighbour. A pair of objects may have many. */
typedef struct contact {
    uint32_t neighbour;
    float area;
} contact;

typedef struct contact_graph {
    const seg_object_set *set;
    uint32_t *targets;
    int64_t *offsets;  /* the contacts of a label are those from its offset to the next label's */
    contact *contacts; /* NULL while they are counted */
    uint32_t *depths;  /* by label: 0 for an object that stays, or that has not been reached */
    double *target_areas; /* by label; all 0 between calls of choose_target */
} contact_graph;

/* Counting leaves each offset at the end of its contacts, and filling moves it to their start. */
static void add_contact(const contact_graph *graph, uint32_t first, uint32_t second, double area) {
    const uint32_t labels[2] = {first, second};
    for (int i = 0; first != second && i < 2; i++) {
        if (graph->targets[labels[i]] != 0)
            continue;
        if (graph->contacts)
            graph->contacts[--graph->offsets[labels[i]]] = (contact){labels[!i], (float)area};
        else
            graph->offsets[labels[i]]++;
    }
}

static void add_row_contacts(const contact_graph *graph, seg_span_row row, seg_span_row previous,
                             double face_area) {
    SEG_FOR_EACH_SPAN (span, row)
        SEG_FOR_EACH_NEAR (near, previous, span, 0) {
            const int32_t begin = span->begin > near->begin ? span->begin : near->begin;
            const int32_t end = span->end < near->end ? span->end : near->end;
            add_contact(graph, span->value, near->value, face_area * (end - begin));
        }
}

/* Areas are in units of a face across x, so that those of cubic voxels are integers. */
static seg_status add_all_contacts(seg_context *context, const contact_graph *graph) {
    const seg_spans *spans = &graph->set->spans;
    const double *spacing = graph->set->known.spacing;
    for (int z = 0; z < spans->size[2]; z++) {
        SEG_TRY(seg_poll_interrupt(context));
        for (int y = 0; y < spans->size[1]; y++) {
            const seg_span_row row = seg_spans_at(spans, y, z);
            SEG_FOR_EACH_SPAN (span, row)
                if (span > row.begin && span[-1].end == span->begin)
                    add_contact(graph, span->value, span[-1].value, 1);
            add_row_contacts(graph, row, seg_spans_at(spans, y - 1, z), spacing[0] / spacing[1]);
            if (graph->set->known.axes == 3)
                add_row_contacts(graph, row, seg_spans_at(spans, y, z - 1),
                                 spacing[0] / spacing[2]);
        }
    }
    return SEG_OK;
}

static seg_status build_graph(seg_context *context, seg_heap *scratch, contact_graph *graph) {
    const int64_t count = graph->set->known.count;
    SEG_REQUIRE(graph->offsets = seg_take_zeros(context, scratch, count + 2, sizeof(int64_t)));
    SEG_TRY(add_all_contacts(context, graph));
    for (int64_t label = 1; label <= count + 1; label++)
        graph->offsets[label] += graph->offsets[label - 1];
    graph->contacts = seg_take(context, scratch, graph->offsets[count + 1], sizeof(contact));
    SEG_REQUIRE(graph->contacts);
    return add_all_contacts(context, graph);
}

/* The object that the neighbour belongs to, if that was decided at a lesser depth. Otherwise 0. */
static uint32_t get_neighbour_target(const contact_graph *graph, uint32_t depth,
                                     const contact *edge) {
    return graph->depths[edge->neighbour] < depth ? graph->targets[edge->neighbour] : 0;
}

/* In the phase with the largest contact, the object with the largest. 0 without any contact. */
static uint32_t choose_target(const contact_graph *graph, uint32_t label, uint32_t depth) {
    const uint32_t *values = graph->set->values;
    const contact *begin = graph->contacts + graph->offsets[label];
    const contact *end = graph->contacts + graph->offsets[label + 1];
    double phase_areas[SEG_MAX_PHASES] = {};
    for (const contact *edge = begin; edge < end; edge++) {
        const uint32_t target = get_neighbour_target(graph, depth, edge);
        if (target != 0) {
            phase_areas[values[target]] += edge->area;
            graph->target_areas[target] += edge->area;
        }
    }
    uint32_t best_phase = 0;
    for (uint32_t phase = 1; phase < SEG_MAX_PHASES; phase++)
        best_phase = phase_areas[phase] > phase_areas[best_phase] ? phase : best_phase;
    uint32_t best_target = 0;
    double best_area = 0;
    for (const contact *edge = begin; edge < end; edge++) {
        const uint32_t target = get_neighbour_target(graph, depth, edge);
        if (values[target] == best_phase && graph->target_areas[target] > best_area) {
            best_target = target;
            best_area = graph->target_areas[target];
        }
        graph->target_areas[target] = 0;
    }
    return best_target;
}

seg_status seg_choose_merge_targets(seg_context *context, seg_heap *scratch,
                                    const seg_object_set *set, uint32_t *targets) {
    const int64_t count = set->known.count;
    contact_graph graph = {.set = set, .targets = targets};
    SEG_TRY(build_graph(context, scratch, &graph));
    SEG_REQUIRE(graph.depths = seg_take_zeros(context, scratch, count + 1, sizeof(uint32_t)));
    SEG_REQUIRE(graph.target_areas = seg_take_zeros(context, scratch, count + 1, sizeof(double)));
    uint32_t *queue = seg_take(context, scratch, count, sizeof *queue);
    SEG_REQUIRE(queue);
    int64_t queue_length = 0;
    for (uint32_t label = 1; label <= count; label++) {
        if (targets[label] != 0)
            continue;
        targets[label] = choose_target(&graph, label, 1);
        if (targets[label] != 0) {
            graph.depths[label] = 1;
            queue[queue_length++] = label;
        }
    }
    for (int64_t next = 0; next < queue_length; next++) {
        const uint32_t label = queue[next];
        if (targets[label] == 0)
            targets[label] = choose_target(&graph, label, graph.depths[label]);
        for (int64_t i = graph.offsets[label]; i < graph.offsets[label + 1]; i++) {
            const uint32_t neighbour = graph.contacts[i].neighbour;
            if (targets[neighbour] == 0 && graph.depths[neighbour] == 0) {
                graph.depths[neighbour] = graph.depths[label] + 1;
                queue[queue_length++] = neighbour;
            }
        }
    }
    return SEG_OK;
}
