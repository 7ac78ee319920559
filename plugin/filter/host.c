/* Calls into Fluent Bit. Its functions are weak here, so that a host that lacks
 * one gets a message and not a crash. */
#include <stdio.h>

#include "host.h"

#define WEAK __attribute__((weak))

WEAK const char *flb_filter_get_property(const char *key, struct flb_filter_instance *ins);
WEAK void flb_filter_set_context(struct flb_filter_instance *ins, void *context);
WEAK void *flb_sched_ctx_get(void);
WEAK int flb_sched_timer_cb_create(void *sched, int type, int ms, void (*cb)(struct flb_config *, void *),
                                   void *data, void **out_timer);
WEAK int flb_input_log_append(struct flb_input_instance *ins, const char *tag, size_t tag_len,
                              const void *buf, size_t buf_size);

/* The filter can do without these. */
WEAK void flb_log_print(int type, const char *file, int line, const char *fmt, ...);
WEAK const char *flb_filter_name(struct flb_filter_instance *ins);
WEAK void *flb_output_get_instance(struct flb_config *config, int id);
WEAK void *flb_input_get_instance(struct flb_config *config, int id);
WEAK void flb_input_chunk_ring_buffer_collector(struct flb_config *config, void *data);
WEAK void *flb_engine_evl_get(void);
WEAK void *flb_input_event_loop_get(struct flb_input_instance *ins);
WEAK int mk_event_add(void *loop, int fd, int type, uint32_t mask, struct mk_event *event);

const char *host_missing_function(void)
{
#define NEED(function) if (!function) return #function
    NEED(flb_filter_get_property);
    NEED(flb_filter_set_context);
    NEED(flb_sched_ctx_get);
    NEED(flb_sched_timer_cb_create);
    NEED(flb_input_log_append);
    return NULL;
}

void host_log(int level, const char *instance, const char *text)
{
    if (flb_log_print) {
        flb_log_print(level, NULL, 0, "[filter:klogstitch:%s] %s", instance, text);
    } else {
        fprintf(stderr, "[filter:klogstitch:%s] %s\n", instance, text);
    }
}

const char *host_filter_name(struct flb_filter_instance *ins)
{
    return flb_filter_name ? flb_filter_name(ins) : "klogstitch";
}

const char *host_property(struct flb_filter_instance *ins, const char *key)
{
    return flb_filter_get_property(key, ins);
}

void host_set_context(struct flb_filter_instance *ins, void *context)
{
    flb_filter_set_context(ins, context);
}

int host_start_timer(int ms, void (*tick)(struct flb_config *, void *), void *data)
{
    const int repeating = 4; /* FLB_SCHED_TIMER_CB_PERM */
    void *sched = flb_sched_ctx_get();

    return sched ? flb_sched_timer_cb_create(sched, repeating, ms, tick, data, NULL) : -1;
}

int host_append(uintptr_t input, const char *tag, size_t tag_len, const void *events, size_t size)
{
    return flb_input_log_append((struct flb_input_instance *) input, tag, tag_len, events, size);
}

uintptr_t host_first_input(struct flb_config *config)
{
    return flb_input_get_instance ? (uintptr_t) flb_input_get_instance(config, 0) : 0;
}

/* An output's processor gets that output where others get their input. */
int host_is_output(struct flb_config *config, const void *instance)
{
    const void *output;

    for (int id = 0; flb_output_get_instance && (output = flb_output_get_instance(config, id)); id++) {
        if (output == instance) {
            return 1;
        }
    }
    return 0;
}

/* Filters what threaded inputs have queued. Only for the engine's thread. */
void host_collect_queued(struct flb_config *config)
{
    if (flb_input_chunk_ring_buffer_collector) {
        flb_input_chunk_ring_buffer_collector(config, NULL);
    }
}

/* Whether this is the thread on which the input appends its own events. */
int host_on_input_thread(uintptr_t input)
{
    if (!flb_engine_evl_get || !flb_input_event_loop_get) {
        return 1;
    }
    return flb_input_event_loop_get((struct flb_input_instance *) input) == flb_engine_evl_get();
}

/* Has the input's own thread run the event's handler whenever fd is readable.
 * This touches only the event and an epoll, so any thread may call it, as long
 * as fd does not become readable before it returns. */
int host_watch_on_input(uintptr_t input, int fd, struct mk_event *event)
{
    const uint32_t readable = 1; /* MK_EVENT_READ */
    void *loop = flb_input_event_loop_get((struct flb_input_instance *) input);

    return mk_event_add ? mk_event_add(loop, fd, MK_EVENT_CUSTOM, readable, event) : -1;
}
