#include "keys.h"

#include "frame.h"
#include "os.h"
#include "wipe.h"

#define MAGIC "PQKS"
#define SET_HEADER_BYTES 6
#define MAX_PAIR_BYTES (4896 + 2592)

enum {
    TAG_HEADER = 1,
    TAG_PAIR
};

/* The algorithm's id, the secret key and the public key. */
static size_t pair_bytes(enum algorithm algorithm)
{
    const struct scheme *scheme = algorithms[algorithm].scheme;
    return 1 + scheme->secret_key_bytes + scheme->public_key_bytes;
}

static struct key_set read_set(enum sector sector)
{
    struct key_set set = {.sector = sector};
    struct span rest, value;
    if (!frame_peek(flash_sector(sector), MAGIC, &rest) || !frame_is_intact(rest) ||
        !frame_find(&rest, TAG_HEADER, &value) || value.length != SET_HEADER_BYTES)
        return set;
    set.is_present = true;
    set.key_id = load16(value.bytes);
    set.active_from_s = load32(value.bytes + 2);
    while (frame_find(&rest, TAG_PAIR, &value)) {
        enum algorithm algorithm = value.length ? algorithm_of(value.bytes[0]) : ALGORITHM_NONE;
        if (algorithm == ALGORITHM_NONE || value.length != pair_bytes(algorithm))
            continue;
        set.secret_keys[algorithm] = value.bytes + 1;
        set.public_keys[algorithm] =
            value.bytes + 1 + algorithms[algorithm].scheme->secret_key_bytes;
    }
    return set;
}

bool keys_can_sign(const struct key_set *set)
{
    return set->secret_keys[ALGORITHM_ML_DSA_87] != NULL;
}

static uint32_t rank(const struct key_set *set)
{
    return set->is_present ? 2u * set->key_id + keys_can_sign(set) : UINT32_MAX;
}

void keys_load(struct keys *keys)
{
    struct key_set a = read_set(SECTOR_KEYS_A), b = read_set(SECTOR_KEYS_B);
    *keys = rank(&a) <= rank(&b) ? (struct keys){a, b} : (struct keys){b, a};
}

struct public_key keys_public(const struct key_set *set, enum algorithm algorithm)
{
    return (struct public_key){algorithm, set->key_id, set->active_from_s,
                               set->public_keys[algorithm]};
}

static void write_pair(struct frame_writer *writer, enum algorithm algorithm, const uint8_t *pair)
{
    frame_begin_entry(writer, TAG_PAIR, pair_bytes(algorithm));
    frame_write(writer, &algorithms[algorithm].wire_id, 1);
    frame_write(writer, pair, pair_bytes(algorithm) - 1);
}

static enum crypto_result write_set(const struct keys *keys, uint32_t active_from_s, uint8_t *pair)
{
    const uint8_t *mac_pair = keys->current.secret_keys[ALGORITHM_HMAC_SHA256];
    size_t body_bytes = ENTRY_HEADER_BYTES + SET_HEADER_BYTES;
    for (enum algorithm algorithm = 0; algorithm < KEYED_ALGORITHM_COUNT; algorithm++)
        if (algorithm != ALGORITHM_HMAC_SHA256 || mac_pair)
            body_bytes += ENTRY_HEADER_BYTES + pair_bytes(algorithm);

    uint8_t header[SET_HEADER_BYTES];
    store32(store16(header, keys->current.key_id + keys_can_sign(&keys->current)), active_from_s);
    struct frame_writer writer;
    frame_begin(&writer, keys->next.sector, 0, MAGIC, body_bytes);
    frame_begin_entry(&writer, TAG_HEADER, sizeof header);
    frame_write(&writer, header, sizeof header);
    for (enum algorithm algorithm = 0; algorithm < PUBLIC_KEY_ALGORITHM_COUNT; algorithm++) {
        uint8_t *public_key = pair + algorithms[algorithm].scheme->secret_key_bytes;
        enum crypto_result result = crypto_keypair(algorithm, public_key, pair);
        if (result != CRYPTO_OK)
            return result;
        write_pair(&writer, algorithm, pair);
    }
    if (mac_pair)
        write_pair(&writer, ALGORITHM_HMAC_SHA256, mac_pair);
    return frame_end(&writer) ? CRYPTO_OK : CRYPTO_FAILED;
}

/* Checked beforehand, so that a lack of memory costs the flash no erase. */
static bool has_room_to_generate(void)
{
    for (enum algorithm algorithm = 0; algorithm < PUBLIC_KEY_ALGORITHM_COUNT; algorithm++)
        if (os_largest_free_bytes() < stack_needs[algorithm].keypair_bytes)
            return false;
    return true;
}

enum crypto_result keys_generate(struct keys *keys, uint32_t active_from_s)
{
    uint8_t *pair = os_allocate(MAX_PAIR_BYTES);
    if (!pair)
        return CRYPTO_NO_MEMORY;
    enum crypto_result result = CRYPTO_NO_MEMORY;
    if (has_room_to_generate())
        result =
            flash_erase(keys->next.sector) ? write_set(keys, active_from_s, pair) : CRYPTO_FAILED;
    wipe(pair, MAX_PAIR_BYTES);
    os_free(pair);
    keys_load(keys);
    return result;
}

bool keys_activate(struct keys *keys)
{
    flash_erase(keys->current.sector);
    keys_load(keys);
    return !keys->next.is_present;
}
