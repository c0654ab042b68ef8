/* The platform header for Paho Embedded-C's MQTTClient. The library and the firmware must both be
 * compiled with MQTTCLIENT_PLATFORM_HEADER set to this file. It needs no other file of pqrig's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* This is part of MQTTClient's layout. The node uses the default handler. */
#undef MAX_MESSAGE_HANDLERS
#define MAX_MESSAGE_HANDLERS 1

/* So that a library compiled against another header, with other layouts, fails to link. */
#define TimerInit pqrig1_TimerInit
#define TimerIsExpired pqrig1_TimerIsExpired
#define TimerCountdownMS pqrig1_TimerCountdownMS
#define TimerCountdown pqrig1_TimerCountdown
#define TimerLeftMS pqrig1_TimerLeftMS

typedef struct Timer {
    uint64_t deadline_ms;
} Timer;

typedef struct Network Network;

/* Both move all of `length` and return it, or return -1 once the stream has failed. A read returns
 * 0 if no packet began in time. */
struct Network {
    int (*mqttread)(Network *network, unsigned char *bytes, int length, int timeout_ms);
    int (*mqttwrite)(Network *network, unsigned char *bytes, int length, int timeout_ms);
};

void TimerInit(Timer *timer);
char TimerIsExpired(Timer *timer);
void TimerCountdownMS(Timer *timer, unsigned int duration_ms);
void TimerCountdown(Timer *timer, unsigned int duration_s);
int TimerLeftMS(Timer *timer);

/* For each new connection. */
void paho_port_open(Network *network);
/* Returns non-zero once a whole packet is there to be read. */
int paho_port_await_packet(uint64_t deadline_ms);
