/* What outlasts a reset and Standby. A copy of it is kept in backup SRAM. */
#pragma once

#include "outbox.h"
#include "readings.h"
#include "replay.h"
#include "session.h"
#include "workload.h"

/* Times in ms are those of `os_now_ms`. */
struct node_state {
    /* When this state was begun: nothing is known of what the node accepted before. */
    uint64_t born_ms;
    /* The Unix time less `os_now_ms`; 0 until it is known. */
    uint64_t unix_offset_ms;
    uint64_t time_sync_due_ms;
    uint64_t retry_due_ms;
    uint64_t listen_due_ms;
    uint64_t modem_wakes_ms;
    uint32_t backoff_ms;
    uint32_t next_sequence;
    uint32_t downgrades_in_a_row;
    uint8_t keys_announced;
    bool has_finished;
    struct session_state session;
    struct workload workload;
    struct last_sent last_sent;
    struct batch batch;
    struct outbox outbox;
    struct replay_record replay;
};

extern struct node_state state;

/* Returns whether the state survived. It cannot have if the clock did not. */
bool state_start(bool clock_survived);
bool state_outlasts_standby(void);

/* The sampler shares the outbox, the workload, the sequence number and the time. */
void state_lock(void);
void state_unlock(void);
void state_save(void);
