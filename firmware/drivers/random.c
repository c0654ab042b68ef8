/* Random bytes from SHAKE256 over the hardware generator and a provisioned secret, so that either
 * of the two is enough. Each call replaces the pool, which hides earlier output. */
#include "board.h"
#include "os.h"
#include "settings.h"
#include "shake.h"
#include "wipe.h"

#define HARDWARE_WORDS 8
#define ATTEMPTS 200

static uint8_t pool[32];

static void absorb_hardware(struct shake *shake)
{
    enable_clock(&RCC_AHB2ENR, RCC_AHB2ENR_RNGEN);
    RNG_CR = RNG_CR_RNGEN;
    uint32_t words[HARDWARE_WORDS] = {0};
    for (size_t i = 0; i < HARDWARE_WORDS; i++)
        if (wait_for(&RNG_SR, RNG_SR_DRDY | RNG_SR_ERRORS, RNG_SR_DRDY, ATTEMPTS))
            words[i] = RNG_DR;
    RNG_CR = 0;
    RCC_AHB2ENR &= ~RCC_AHB2ENR_RNGEN;
    shake_absorb(shake, (const uint8_t *)words, sizeof words);
    wipe(words, sizeof words);
}

void os_random(uint8_t *output, size_t length)
{
    struct span secret = settings_value(settings.entropy);
    uint64_t now_ms = os_now_ms();
    struct shake shake;
    shake_init(&shake, SHAKE256_RATE);
    shake_absorb(&shake, pool, sizeof pool);
    shake_absorb(&shake, secret.bytes, secret.length);
    shake_absorb(&shake, (const uint8_t *)&now_ms, sizeof now_ms);
    absorb_hardware(&shake);
    shake_finalize(&shake);
    shake_squeeze(&shake, pool, sizeof pool);
    shake_squeeze(&shake, output, length);
    wipe(&shake, sizeof shake);
}
