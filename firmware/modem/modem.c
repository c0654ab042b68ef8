#include "modem.h"

#include <inttypes.h>

#include "at_channel.h"
#include "date.h"
#include "modem_port.h"
#include "os.h"
#include "report.h"
#include "settings.h"

#define ENABLE_PULSE_MS 2
#define BOOT_TIMEOUT_MS 3000
#define JOIN_TIMEOUT_MS 20000
#define MAX_CREDENTIAL_BYTES 63
#define SNTP_TIMEOUT_MS 5000
#define SNTP_POLL_MS 120
#define MAX_DEEP_SLEEP_MS INT32_MAX
/* The ESP32 pin that the wake line goes to. */
#define WAKE_GPIO 4
#define WAKE_MS 3

#define COMMAND(...) (at_command(AT_REPLY_TIMEOUT_MS, __VA_ARGS__) == AT_OK)

static bool is_dozing;

static bool await_boot(void)
{
    uint64_t deadline_ms = os_now_ms() + BOOT_TIMEOUT_MS;
    for (at_poll(); !at.has_booted && os_now_ms() < deadline_ms; at_poll())
        os_wait_until(deadline_ms);
    return at.has_booted;
}

static bool restart_by_command(uint32_t baud)
{
    modem_port_set_baud(baud);
    at_command(AT_REPLY_TIMEOUT_MS, "AT+RST");
    modem_port_set_baud(MODEM_BOOT_BAUD);
    return await_boot();
}

static bool restart(void)
{
    modem_port_set_baud(MODEM_BOOT_BAUD);
    modem_port_wake(true);
    is_dozing = false;
    if (modem_port_enable(false)) {
        os_sleep_ms(ENABLE_PULSE_MS);
        at_discard();
        at.has_booted = false;
        modem_port_enable(true);
    }
    /* The commands are for a modem whose enable pin is not wired. */
    return await_boot() || restart_by_command(MODEM_BOOT_BAUD) ||
           (settings.modem_baud != MODEM_BOOT_BAUD && restart_by_command(settings.modem_baud));
}

static bool configure(void)
{
    at.has_booted = false;
    /* With SYSSTORE off, nothing wears the modem's flash, and it joins only when told to. */
    if (!COMMAND("ATE0") || !COMMAND("AT+SYSSTORE=0"))
        return false;
    if (settings.modem_baud != MODEM_BOOT_BAUD) {
        if (!COMMAND("AT+UART_CUR=%" PRIu32 ",8,1,0,0", settings.modem_baud))
            return false;
        modem_port_set_baud(settings.modem_baud);
        os_sleep_ms(WAKE_MS);
    }
    return COMMAND("AT+CWMODE=1,0") && COMMAND("AT+CIPMUX=0") && COMMAND("AT+CIPRECVMODE=1") &&
           (settings.duty_cycle != DUTY_LIGHT_SLEEP || COMMAND("AT+SLEEPWKCFG=2,%u,1", WAKE_GPIO));
}

static bool start(void)
{
    at_poll();
    if (!at.is_configured) {
        at.is_configured = restart() && configure();
        if (!at.is_configured)
            report_problem("modem", "no-start");
    }
    return at.is_configured;
}

static const char *join_failure(void)
{
    static const char *const reasons[] = {"timeout", "wrong-password", "no-access-point"};
    const char *code = at_after(at.information, "+CWJAP:");
    return code && *code >= '1' && *code <= '3' ? reasons[*code - '1'] : "failed";
}

bool modem_join(void)
{
    modem_rouse();
    if (!start())
        return false;
    if (at.is_joined)
        return true;
    char ssid[2 * MAX_CREDENTIAL_BYTES + 1], password[2 * MAX_CREDENTIAL_BYTES + 1];
    if (MAX(strlen(settings.wifi_ssid), strlen(settings.wifi_password)) > MAX_CREDENTIAL_BYTES)
        return false;
    at_escape(ssid, settings.wifi_ssid);
    at_escape(password, settings.wifi_password);
    /* The last argument stops the modem from rejoining by itself, outside the node's back-off. */
    enum at_result result =
        at_command(JOIN_TIMEOUT_MS, "AT+CWJAP=\"%s\",\"%s\",,,0", ssid, password);
    if (result == AT_ERROR)
        report_problem("wifi", join_failure());
    at.is_joined = result == AT_OK;
    return at.is_joined;
}

bool modem_has_address(void)
{
    return COMMAND("AT+CWSTATE?") && at_after(at.information, "+CWSTATE:2");
}

bool modem_read_time(uint32_t *unix_s)
{
    uint64_t deadline_ms = os_now_ms() + SNTP_TIMEOUT_MS;
    bool is_asking = COMMAND("AT+CIPSNTPCFG=1,0,\"%s\"", settings.sntp_server);
    /* ESP-AT 2.2 does not announce the answer, so this asks for it. */
    while (is_asking && os_now_ms() < deadline_ms) {
        os_sleep_ms(SNTP_POLL_MS);
        is_asking = COMMAND("AT+CIPSNTPTIME?");
        const char *text = at_after(at.information, "+CIPSNTPTIME:");
        if (is_asking && text && at_parse_time(text, unix_s) && *unix_s >= EARLIEST_UNIX_S)
            return true;
    }
    report_problem("sntp", "no-answer");
    return false;
}

void modem_doze(void)
{
    /* A modem that could not be woken again stays in its default modem sleep. */
    if (!is_dozing && at.is_configured && modem_port_wake(true) && COMMAND("AT+SLEEP=2"))
        is_dozing = modem_port_wake(false);
}

bool modem_is_dozing(void)
{
    return is_dozing;
}

void modem_rouse(void)
{
    if (!is_dozing)
        return;
    is_dozing = false;
    modem_port_wake(true);
    os_sleep_ms(WAKE_MS);
    at_discard();
    /* A modem that has restarted meanwhile has forgotten its settings. */
    at.is_configured = at.is_configured && COMMAND("AT+SLEEP=1") && COMMAND("AT+CIPRECVMODE?") &&
                       strcmp(at.information, "+CIPRECVMODE:1") == 0;
    at.is_joined = at.is_configured && modem_has_address();
    at.is_connected &= at.is_joined;
    modem_catch_up();
}

uint64_t modem_shut_down(uint64_t planned_ms)
{
    bool can_be_woken = modem_port_enable(true);
    uint32_t sleep_ms = can_be_woken ? MAX_DEEP_SLEEP_MS : MIN(planned_ms, MAX_DEEP_SLEEP_MS);
    if (start())
        at_command(AT_REPLY_TIMEOUT_MS, "AT+GSLP=%" PRIu32, sleep_ms);
    at.has_booted = at.is_configured = at.is_joined = at.is_connected = false;
    modem_port_set_baud(MODEM_BOOT_BAUD);
    return os_now_ms() + sleep_ms;
}
