/* The parts of QEMU that the plugin calls. Distributions ship no header for them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The plugin interface. */
struct qemu_plugin_tb;
enum {
    PLUGIN_READS_REGISTERS = 1
};
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin,
                                           void (*translated)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
                                          void (*entered)(unsigned, void *), int flags, void *data);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *block);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);

/* That interface has no clock, so the rest is QEMU's own functions. A build with loadable modules
 * exports them, and any other build refuses the plugin, naming the missing one. */
enum {
    VIRTUAL_CLOCK = 1,
    ALL_TIMERS = -1
};
struct qemu_timer {
    uint64_t opaque[16];
};
int64_t qemu_clock_get_ns(int clock);
int64_t qemu_clock_deadline_ns_all(int clock, int attribute_mask);
void timer_init_full(struct qemu_timer *timer, void *group, int clock, int scale_ns, int attributes,
                     void (*expired)(void *), void *data);
void timer_mod_ns(struct qemu_timer *timer, int64_t time_ns);
int64_t icount_get_raw(void);

struct cpu;
struct cpu *qemu_get_cpu(int index);
bool all_cpu_threads_idle(void);
void cpu_dump_state(struct cpu *cpu, FILE *to, int flags);
int cpu_memory_rw_debug(struct cpu *cpu, uint64_t address, void *data, size_t length, bool write);

struct memory_region {
    _Alignas(16) uint64_t opaque[128];
};
struct memory_region *get_system_memory(void);
void memory_region_init_ram(struct memory_region *region, void *owner, const char *name,
                            uint64_t size, void **error);
void memory_region_add_subregion_overlap(struct memory_region *parent, uint64_t address,
                                         struct memory_region *region, int priority);

struct chardev;
struct chardev *qemu_chr_find(const char *name);
int qemu_chr_be_can_write(struct chardev *device);
void qemu_chr_be_write(struct chardev *device, const uint8_t *data, int length);
