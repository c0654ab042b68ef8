#include "rotation.h"

#include "calendar.h"
#include "letters.h"
#include "modem.h"
#include "os.h"
#include "report.h"
#include "settings.h"
#include "state.h"

/* After a failure, which may have cost the flash an erase. */
#define FLASH_RETRY_MS 3600000
#define MEMORY_RETRY_MS 60000

struct keys own_keys;
static uint64_t retry_ms;

static void report_keys(const struct key_set *set, const char *change)
{
    report("keys key_id=%u state=%s", set->key_id, change);
}

static void export_keys(const struct key_set *set)
{
    for (enum algorithm algorithm = 0; algorithm < PUBLIC_KEY_ALGORITHM_COUNT; algorithm++) {
        const struct algorithm_info *info = &algorithms[algorithm];
        struct span key = {set->public_keys[algorithm], info->scheme->public_key_bytes};
        report_with(REPORT_HEX, key,
                    "public_key device=%s algorithm=%s key_id=%u key=", settings.device_id,
                    info->name, set->key_id);
    }
}

static void fail(const char *reason, uint32_t delay_ms)
{
    report_problem("keys", reason);
    retry_ms = os_now_ms() + delay_ms;
}

static void generate(uint32_t active_from_s)
{
    enum crypto_result result = keys_generate(&own_keys, active_from_s);
    if (result == CRYPTO_OK)
        report_keys(&own_keys.next, "generated");
    else if (result == CRYPTO_NO_MEMORY)
        fail("no-memory", MEMORY_RETRY_MS);
    else
        fail("flash", FLASH_RETRY_MS);
}

static void activate(void)
{
    struct key_set old = own_keys.current;
    if (!keys_activate(&own_keys)) {
        fail("flash", FLASH_RETRY_MS);
        return;
    }
    report_keys(&own_keys.current, "activated");
    if (keys_can_sign(&old))
        report_keys(&old, "retired");
}

static void make_first_keys(void)
{
    if (!own_keys.next.is_present)
        generate(0);
    if (own_keys.next.is_present)
        activate();
    if (keys_can_sign(&own_keys.current))
        export_keys(&own_keys.current);
}

void rotation_start(bool is_restored)
{
    keys_load(&own_keys);
    if (!own_keys.current.is_present)
        report_problem("keys", "missing");
    /* Again at each power-on, for whoever was not listening the first time. */
    if (settings.makes_keys && !is_restored && keys_can_sign(&own_keys.current))
        export_keys(&own_keys.current);
}

static bool outbox_holds(bool keys_only)
{
    struct outbox *outbox = &state.outbox;
    for (struct letter *at = outbox_first(outbox); at; at = outbox_next(outbox, at))
        if (at->kind == LETTER_KEY || (!keys_only && at->stage != LETTER_NEW))
            return true;
    return false;
}

/* The key that signs the announcements comes last: once a subscriber has its successor, it may
 * consider it retired. */
static uint64_t announce(void)
{
    static const enum algorithm order[PUBLIC_KEY_ALGORITHM_COUNT] = {
        ALGORITHM_ECDSA_P256, ALGORITHM_ML_DSA_44, ALGORITHM_ML_DSA_65, ALGORITHM_ML_DSA_87};
    state_lock();
    if (!outbox_holds(true))
        letters_post_key(order[state.keys_announced]);
    if (!outbox_holds(true))
        retry_ms = os_now_ms() + MEMORY_RETRY_MS;
    state_unlock();
    return NEVER_MS;
}

static uint64_t begin_rotation(void)
{
    if (!settings.rotate_every_s || own_keys.current.key_id == UINT16_MAX)
        return NEVER_MS;
    /* Keys of unknown age count from power-on. */
    uint32_t since_s = own_keys.current.active_from_s;
    uint64_t since_unix_s = since_s ? since_s : calendar_unix_s(state.born_ms);
    uint64_t due_ms = calendar_uptime_ms(since_unix_s + settings.rotate_every_s);
    if (os_now_ms() < due_ms)
        return due_ms;
    state.keys_announced = 0;
    state_save();
    generate((uint32_t)MIN((uint64_t)calendar_now_s() + settings.overlap_s, UINT32_MAX));
    modem_catch_up();
    return 0;
}

static uint64_t end_rotation(void)
{
    uint64_t due_ms = calendar_uptime_ms(own_keys.next.active_from_s);
    if (os_now_ms() < due_ms)
        return due_ms;
    /* A message in flight may have to be signed again, with the same key. */
    state_lock();
    bool is_in_use = outbox_holds(false);
    state_unlock();
    if (is_in_use)
        return NEVER_MS;
    activate();
    modem_catch_up();
    return 0;
}

static uint64_t advance(void)
{
    if (!keys_can_sign(&own_keys.current)) {
        make_first_keys();
        return 0;
    }
    if (!calendar_is_set())
        return NEVER_MS;
    if (!own_keys.next.is_present)
        return begin_rotation();
    return state.keys_announced < PUBLIC_KEY_ALGORITHM_COUNT ? announce() : end_rotation();
}

uint64_t rotation_step(void)
{
    if (settings.role == ROLE_SUBSCRIBER || !own_keys.current.is_present)
        return NEVER_MS;
    uint64_t due_ms = os_now_ms() >= retry_ms ? advance() : 0;
    return os_now_ms() < retry_ms ? retry_ms : due_ms;
}
