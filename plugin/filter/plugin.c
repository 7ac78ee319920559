/* The filter as Fluent Bit's native loader sees it: the struct that it looks up
 * in flb-filter_klogstitch.so, and its callbacks. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "_cgo_export.h"
#include "instance.h"

static const char plugin_name[] = "klogstitch";

struct instance *_Atomic instances;

static void add_instance(struct instance *self)
{
    self->next = instances;
    while (!atomic_compare_exchange_weak(&instances, &self->next, self)) {
    }
}

/* For the start after a hot reload, when the old inputs are gone. */
static void clean_up_after_reload(void)
{
    for (struct instance *old = instances; old; old = old->next) {
        if (!old->filter) {
            free_notifiers(old);
        }
    }
}

static int init(struct flb_filter_instance *ins, struct flb_config *config, void *data)
{
    const char *missing = host_missing_function();
    if (missing) {
        char text[256];
        snprintf(text, sizeof text,
                 "this Fluent Bit does not export %s, which the filter needs: "
                 "use Fluent Bit 3.2 or later, or the output plugin out_klogstitch.so", missing);
        host_log(FLB_LOG_ERROR, plugin_name, text);
        return -1;
    }

    struct instance *self = calloc(1, sizeof *self);
    if (!self) {
        return -1;
    }
    host_set_context(ins, self);
    clean_up_after_reload();
    if (start_timer(self) != 0) {
        host_log(FLB_LOG_ERROR, host_filter_name(ins), "could not start its timer");
        return -1;
    }
    self->config = config;
    self->filter = klogstitchStart(ins, self);
    if (!self->filter) {
        return -1;
    }
    self->pending_calls = 1; /* an incident may have outlived a reload */
    add_instance(self);
    self->knows_events = install_stop_hook(config, ready_to_stop);
    if (!self->knows_events) {
        host_log(FLB_LOG_WARN, host_filter_name(ins),
                 "cannot tell when this Fluent Bit stops: traces that are unfinished then go to this log");
    }
    return 0;
}

static int filter(const void *events, size_t size, const char *tag, int tag_len, void **out, size_t *out_size,
                  struct flb_filter_instance *ins, struct flb_input_instance *input, void *context,
                  struct flb_config *config)
{
    struct instance *self = context;
    uintptr_t handle = self ? self->filter : 0; /* read once: another thread may stop the instance */

    if (!handle) {
        return FLB_FILTER_NOTOUCH;
    }

    /* Go writes straight into the host's memory. Pages that it does not reach cost nothing. */
    size_t capacity = 4 * size + 4096;
    struct filter_call call = {
        .events = events, .size = size, .tag = tag, .tag_len = tag_len, .input = (uintptr_t) input,
        .stopping = self->stopping, .in_output = !input || host_is_output(config, input),
        .out = malloc(capacity), .out_size = capacity,
    };
    if (!call.out || !klogstitchFilter(handle, &call)) {
        free(call.out);
        return FLB_FILTER_NOTOUCH;
    }
    if (call.pending) {
        self->pending_calls++;
    }
    if (call.out_size == 0) { /* not every host frees an empty result */
        free(call.out);
        call.out = NULL;
    }
    *out = call.out;
    *out_size = call.out_size;
    return FLB_FILTER_MODIFIED;
}

static int stop(void *context, struct flb_config *config)
{
    struct instance *self = context;
    uintptr_t handle = self ? self->filter : 0;

    if (handle) {
        self->filter = 0;
        klogstitchStop(handle);
    }
    return 0;
}

struct flb_filter_plugin filter_klogstitch_plugin = {
    .name = plugin_name,
    .description = "Stitch and enrich kube-apiserver logs",
    .cb_init = init,
    .cb_filter = filter,
    .cb_exit = stop,
};
