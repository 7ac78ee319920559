/* What the filter needs of Fluent Bit, declared here so that the build needs
 * none of its headers. All of it is the same from 3.2 to 5.1. */
#ifndef KLOGSTITCH_HOST_H
#define KLOGSTITCH_HOST_H

#include <stddef.h>
#include <stdint.h>

struct flb_config;
struct flb_filter_instance;
struct flb_input_instance;

struct mk_list {
    struct mk_list *prev, *next;
};

enum { MK_EVENT_NOTIFICATION = 0, MK_EVENT_CUSTOM = 4 };

struct mk_event {
    int fd, type;
    uint32_t mask;
    uint8_t status;
    void *data;
    int (*handler)(void *event); /* of an MK_EVENT_CUSTOM */
    struct mk_list head, priority_head;
    char priority;
};

enum { FLB_FILTER_MODIFIED = 1, FLB_FILTER_NOTOUCH = 2 };
enum { FLB_LOG_ERROR = 1, FLB_LOG_WARN = 2, FLB_LOG_INFO = 3 };

struct flb_filter_plugin {
    int event_type;
    int flags;
    const char *name;
    const char *description;
    void *config_map;
    int (*cb_pre_run)(struct flb_filter_instance *, struct flb_config *, void *);
    int (*cb_init)(struct flb_filter_instance *, struct flb_config *, void *);
    int (*cb_filter)(const void *, size_t, const char *, int, void **, size_t *,
                     struct flb_filter_instance *, struct flb_input_instance *,
                     void *, struct flb_config *);
    int (*cb_exit)(void *, struct flb_config *);
    int (*cb_notification)(struct flb_filter_instance *, struct flb_config *, void *);
    struct mk_list head;
    /* The loader copies the size that it knows. Should that grow, it gets zeros. */
    void *spare[16];
};

/* host.c */
const char *host_missing_function(void);
void host_log(int level, const char *instance, const char *text);
const char *host_filter_name(struct flb_filter_instance *ins);
const char *host_property(struct flb_filter_instance *ins, const char *key);
void host_set_context(struct flb_filter_instance *ins, void *context);
int host_start_timer(int ms, void (*tick)(struct flb_config *, void *), void *data);
int host_append(uintptr_t input, const char *tag, size_t tag_len, const void *events, size_t size);
uintptr_t host_first_input(struct flb_config *config);
int host_is_output(struct flb_config *config, const void *instance);
void host_collect_queued(struct flb_config *config);
int host_on_input_thread(uintptr_t input);
int host_watch_on_input(uintptr_t input, int fd, struct mk_event *event);

/* stop_hook.c */
int install_stop_hook(struct flb_config *config, int (*ready)(struct flb_config *));

#endif
