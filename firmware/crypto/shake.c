#include "shake.h"

#include "KeccakP-1600-SnP.h"
#include "wipe.h"

#define SHAKE_SUFFIX 0x1F
#define SHA3_SUFFIX 0x06
#define LAST_PADDING_BIT 0x80

static KeccakP1600_state *state_of(struct shake *shake)
{
    _Static_assert(sizeof shake->state == sizeof(KeccakP1600_state), "Keccak has 1,600 bits");
    return (KeccakP1600_state *)shake->state;
}

static unsigned room_for(const struct shake *shake, size_t length)
{
    unsigned room = shake->rate - shake->offset;
    return length < room ? (unsigned)length : room;
}

void shake_init(struct shake *shake, unsigned rate)
{
    KeccakP1600_Initialize(state_of(shake));
    shake->rate = rate;
    shake->offset = 0;
}

void shake_absorb(struct shake *shake, const uint8_t *input, size_t length)
{
    while (length > 0) {
        unsigned part = room_for(shake, length);
        KeccakP1600_AddBytes(state_of(shake), input, shake->offset, part);
        input += part;
        length -= part;
        shake->offset += part;
        if (shake->offset == shake->rate) {
            KeccakP1600_Permute_24rounds(state_of(shake));
            shake->offset = 0;
        }
    }
}

static void pad(struct shake *shake, uint8_t suffix)
{
    KeccakP1600_AddByte(state_of(shake), suffix, shake->offset);
    KeccakP1600_AddByte(state_of(shake), LAST_PADDING_BIT, shake->rate - 1);
    shake->offset = shake->rate;
}

void shake_finalize(struct shake *shake)
{
    pad(shake, SHAKE_SUFFIX);
}

void shake_squeeze(struct shake *shake, uint8_t *output, size_t length)
{
    while (length > 0) {
        if (shake->offset == shake->rate) {
            KeccakP1600_Permute_24rounds(state_of(shake));
            shake->offset = 0;
        }
        unsigned part = room_for(shake, length);
        KeccakP1600_ExtractBytes(state_of(shake), output, shake->offset, part);
        output += part;
        length -= part;
        shake->offset += part;
    }
}

void shake256_digest(uint8_t *output, size_t output_length, const uint8_t *input, size_t length)
{
    struct shake shake;
    shake_init(&shake, SHAKE256_RATE);
    shake_absorb(&shake, input, length);
    shake_finalize(&shake);
    shake_squeeze(&shake, output, output_length);
    wipe(&shake, sizeof shake);
}

void sha3_digest(uint8_t *output, size_t output_length, const uint8_t *input, size_t length)
{
    struct shake sponge;
    shake_init(&sponge, (unsigned)(sizeof sponge.state - 2 * output_length));
    shake_absorb(&sponge, input, length);
    pad(&sponge, SHA3_SUFFIX);
    shake_squeeze(&sponge, output, output_length);
    wipe(&sponge, sizeof sponge);
}
