/* Schemes whose cost or failure is known beforehand. */
#include "board.h"
#include "schemes.h"

#define SYST_RVR REGISTER(0xE000E014)
#define ICSR REGISTER(0xE000ED04)
#define ICSR_PENDSTCLR BIT(25)

#define KEYPAIR(name)                                                                              \
    static bool name(uint8_t *public_key, __attribute__((unused)) uint8_t *secret_key,             \
                     __attribute__((unused)) const uint8_t seed[SCHEME_SEED_BYTES])

/* 300 periods of 2^24 cycles, which is more than DWT can count. */
KEYPAIR(sleep_long)
{
    volatile uint8_t frame[1000];
    frame[0] = 1;
    SYST_RVR = BIT(24) - 1;
    SYST_CSR = 7;
    for (int i = 0; i < 300; i++) {
        __asm__ volatile("wfi");
        ICSR = ICSR_PENDSTCLR;
    }
    SYST_CSR = 0;
    return (*public_key = frame[0]) != 0;
}

KEYPAIR(overflow)
{
    /* Nearly all of SRAM1, with holes: it reaches the buffers and nothing faults. */
    volatile uint8_t frame[112 * 1024 - 200];
    for (unsigned i = 0; i < sizeof frame; i += 500)
        frame[i] = 1;
    return (*public_key = frame[0]) != 0;
}

KEYPAIR(refuse)
{
    return (*public_key = 0) != 0;
}

static bool sign(uint8_t *signature, const struct signed_data *data, const uint8_t *secret_key,
                 const uint8_t random[SCHEME_SEED_BYTES])
{
    return signature && data && secret_key && random;
}

static bool verify(const uint8_t *signature, const struct signed_data *data, const uint8_t *key)
{
    return signature && data && key;
}

#define SCHEME(generate)                                                                           \
    {.public_key_bytes = 1, .keypair = generate, .sign = sign, .verify = verify}

const struct scheme scheme_sleeping = SCHEME(sleep_long);
const struct scheme scheme_overflowing = SCHEME(overflow);
const struct scheme scheme_refusing = SCHEME(refuse);
