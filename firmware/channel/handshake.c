#include "handshake.h"

#include "mbedtls/constant_time.h"
#include "wipe.h"

#define VERSION 1
#define OFFER_BYTES 3
#define NONCE_BYTES 32
#define WANTS_CERTIFICATE 0x01
#define BROKER_HELLO_FIXED_BYTES (OFFER_BYTES + 1 + NONCE_BYTES)

enum state {
    SEND_HELLO,
    AWAIT_HELLO,
    AWAIT_CHAIN,
    SEND_KEY_EXCHANGE,
    SEND_CERTIFICATE,
    SEND_SIGNATURE,
    SEND_FINISHED,
    AWAIT_RENEWAL_OR_FINISHED,
    AWAIT_FINISHED,
    DONE,
    REFUSED,
};

static uint8_t *body_of(struct handshake *self)
{
    return self->frame + WIRE_HEADER_BYTES;
}

static bool uses_kem(const struct handshake *self)
{
    return self->policy->method == METHOD_KEM;
}

static void write_offer(const struct handshake *self, uint8_t offer[OFFER_BYTES])
{
    offer[0] = VERSION;
    offer[1] = (uint8_t)self->policy->method;
    offer[2] = (uint8_t)self->policy->level;
}

/* Completes a step: the frame joins the transcript. */
static enum refusal advance(struct handshake *self, enum state next)
{
    schedule_add(&self->schedule, self->frame);
    self->state = next;
    return REFUSAL_NONE;
}

static enum refusal write_frame(struct handshake *self, enum wire_type type, size_t body_bytes,
                                enum state next)
{
    wire_set_header(self->frame, type, body_bytes);
    return advance(self, next);
}

static enum refusal write_hello(struct handshake *self)
{
    size_t length = OFFER_BYTES + NONCE_BYTES;
    write_offer(self, body_of(self));
    shake_squeeze(&self->random, body_of(self) + OFFER_BYTES, NONCE_BYTES);
    if (uses_kem(self)) {
        uint8_t seed[KEM_SEED_BYTES];
        shake_squeeze(&self->random, seed, sizeof seed);
        self->kem->keypair(body_of(self) + length, self->ephemeral_key, seed);
        wipe(seed, sizeof seed);
        length += self->kem->public_key_bytes;
    }
    return write_frame(self, WIRE_CLIENT_HELLO, length, AWAIT_HELLO);
}

static enum refusal read_hello(struct handshake *self)
{
    const uint8_t *body = body_of(self);
    size_t length = wire_body_bytes(self->frame);
    if (self->frame[0] != WIRE_BROKER_HELLO)
        return REFUSAL_UNEXPECTED;
    uint8_t offer[OFFER_BYTES];
    write_offer(self, offer);
    if (length >= BROKER_HELLO_FIXED_BYTES && memcmp(body, offer, sizeof offer) != 0)
        return REFUSAL_DOWNGRADE;
    size_t share_bytes = uses_kem(self) ? self->kem->ciphertext_bytes : self->kem->public_key_bytes;
    if (length != BROKER_HELLO_FIXED_BYTES + share_bytes || body[OFFER_BYTES] & ~WANTS_CERTIFICATE)
        return REFUSAL_MALFORMED;
    enum refusal refusal =
        certificate_check_usable(&self->holder, self->now_s, self->policy->level);
    if (refusal)
        return refusal;

    self->presents_certificate = body[OFFER_BYTES] == WANTS_CERTIFICATE && self->policy->secret_key;
    const uint8_t *share = body + BROKER_HELLO_FIXED_BYTES;
    if (!uses_kem(self))
        memcpy(self->ephemeral_key, share, share_bytes);
    else if (!self->kem->decapsulate(self->secrets, share, self->ephemeral_key))
        return REFUSAL_MALFORMED;
    return advance(self, AWAIT_CHAIN);
}

/* Parses the frame as a certificate that the holder issued. */
static enum refusal read_issued(struct handshake *self, struct certificate *issued)
{
    if (!certificate_parse(issued, body_of(self), wire_body_bytes(self->frame)))
        return REFUSAL_MALFORMED;
    enum refusal refusal = certificate_check_issued(issued, &self->holder);
    return refusal ? refusal : certificate_check_usable(issued, self->now_s, self->policy->level);
}

static bool holder_is_broker(const struct handshake *self)
{
    return self->holder.role != HOLDER_DEVICE &&
           strcmp(self->holder.subject, self->policy->broker_name) == 0;
}

static enum refusal read_signature(struct handshake *self)
{
    const struct scheme *scheme = self->holder.key_type->signature;
    if (!holder_is_broker(self))
        return REFUSAL_WRONG_PEER;
    if (wire_body_bytes(self->frame) != scheme->signature_bytes)
        return REFUSAL_MALFORMED;
    uint8_t text[LABELLED_HASH_BYTES];
    struct signed_data data = {.bytes = text,
                               .length = schedule_to_sign(&self->schedule, SIDE_BROKER, text)};
    if (!scheme->verify(body_of(self), &data, self->holder.public_key))
        return REFUSAL_BAD_SIGNATURE;
    return advance(self, SEND_KEY_EXCHANGE);
}

/* The chain ends with a signature over the transcript, or with a KEM's key. */
static enum refusal read_chain(struct handshake *self)
{
    bool has_left_root = self->holder.public_key == self->holder_key;
    if (self->frame[0] == WIRE_SIGNATURE && !uses_kem(self) && has_left_root)
        return read_signature(self);
    if (self->frame[0] != WIRE_CERTIFICATE)
        return REFUSAL_UNEXPECTED;
    struct certificate issued;
    enum refusal refusal = read_issued(self, &issued);
    if (refusal)
        return refusal;
    self->holder = issued;
    self->holder.public_key = memcpy(self->holder_key, issued.public_key, issued.public_key_bytes);
    if (!issued.key_type->kem)
        return advance(self, AWAIT_CHAIN);
    if (!holder_is_broker(self))
        return REFUSAL_WRONG_PEER;
    if (!uses_kem(self) || issued.key_type != self->kem_type)
        return REFUSAL_UNEXPECTED;
    return advance(self, SEND_KEY_EXCHANGE);
}

static enum refusal write_key_exchange(struct handshake *self)
{
    /* With the KEM method, the ephemeral secret is already there. */
    size_t known_bytes = uses_kem(self) ? KEM_SECRET_BYTES : 0;
    const uint8_t *public_key = uses_kem(self) ? self->holder_key : self->ephemeral_key;
    uint8_t random[SCHEME_SEED_BYTES];
    shake_squeeze(&self->random, random, sizeof random);
    bool done =
        self->kem->encapsulate(body_of(self), self->secrets + known_bytes, public_key, random);
    wipe(random, sizeof random);
    if (!done)
        return REFUSAL_MALFORMED;
    write_frame(self, WIRE_KEY_EXCHANGE, self->kem->ciphertext_bytes,
                self->presents_certificate ? SEND_CERTIFICATE : SEND_FINISHED);
    schedule_agree(&self->schedule, self->secrets, known_bytes + KEM_SECRET_BYTES);
    return REFUSAL_NONE;
}

static enum refusal write_certificate(struct handshake *self)
{
    const struct certificate *own = &self->policy->own;
    memcpy(body_of(self), own->bytes, own->length);
    return write_frame(self, WIRE_CERTIFICATE, own->length, SEND_SIGNATURE);
}

static enum refusal write_signature(struct handshake *self)
{
    const struct scheme *scheme = self->policy->own.key_type->signature;
    uint8_t text[LABELLED_HASH_BYTES];
    struct signed_data data = {.bytes = text,
                               .length = schedule_to_sign(&self->schedule, SIDE_CLIENT, text)};
    uint8_t random[SCHEME_SEED_BYTES];
    shake_squeeze(&self->random, random, sizeof random);
    bool done = scheme->sign(body_of(self), &data, self->policy->secret_key, random);
    wipe(random, sizeof random);
    if (!done)
        return REFUSAL_BAD_SIGNATURE;
    return write_frame(self, WIRE_SIGNATURE, scheme->signature_bytes, SEND_FINISHED);
}

static enum refusal write_finished(struct handshake *self)
{
    schedule_finished(&self->schedule, SIDE_CLIENT, body_of(self));
    return write_frame(self, WIRE_FINISHED, SHA256_BYTES,
                       self->presents_certificate ? AWAIT_RENEWAL_OR_FINISHED : AWAIT_FINISHED);
}

static enum refusal read_finished(struct handshake *self)
{
    if (self->frame[0] != WIRE_FINISHED)
        return REFUSAL_UNEXPECTED;
    if (wire_body_bytes(self->frame) != SHA256_BYTES)
        return REFUSAL_MALFORMED;
    uint8_t expected[SHA256_BYTES];
    schedule_finished(&self->schedule, SIDE_BROKER, expected);
    bool differs = mbedtls_ct_memcmp(expected, body_of(self), sizeof expected) != 0;
    return differs ? REFUSAL_BAD_FINISHED : advance(self, DONE);
}

static enum refusal read_renewal_or_finished(struct handshake *self)
{
    if (self->frame[0] != WIRE_RENEWAL)
        return read_finished(self);
    const struct certificate *own = &self->policy->own;
    struct certificate next;
    enum refusal refusal = read_issued(self, &next);
    if (refusal)
        return refusal;
    bool is_ours = next.key_type == own->key_type && strcmp(next.subject, own->subject) == 0 &&
                   memcmp(next.public_key, own->public_key, own->public_key_bytes) == 0;
    if (!is_ours || next.not_after_s <= own->not_after_s)
        return REFUSAL_UNEXPECTED;
    return advance(self, AWAIT_FINISHED);
}

static const struct {
    enum refusal (*run)(struct handshake *self);
    bool wants_frame;
} steps[] = {
    [SEND_HELLO] = {write_hello, false},
    [AWAIT_HELLO] = {read_hello, true},
    [AWAIT_CHAIN] = {read_chain, true},
    [SEND_KEY_EXCHANGE] = {write_key_exchange, false},
    [SEND_CERTIFICATE] = {write_certificate, false},
    [SEND_SIGNATURE] = {write_signature, false},
    [SEND_FINISHED] = {write_finished, false},
    [AWAIT_RENEWAL_OR_FINISHED] = {read_renewal_or_finished, true},
    [AWAIT_FINISHED] = {read_finished, true},
};

void handshake_begin(struct handshake *self, const struct handshake_policy *policy, uint32_t now_s,
                     const uint8_t seed[SCHEME_SEED_BYTES])
{
    self->policy = policy;
    self->kem_type = kem_of_category(policy->level);
    self->kem = self->kem_type->kem;
    self->now_s = now_s;
    self->state = SEND_HELLO;
    self->holder = policy->root;
    shake_init(&self->random, SHAKE256_RATE);
    shake_absorb(&self->random, seed, SCHEME_SEED_BYTES);
    shake_finalize(&self->random);
    schedule_begin(&self->schedule);
}

bool handshake_wants_frame(const struct handshake *self)
{
    return self->state < DONE && steps[self->state].wants_frame;
}

bool handshake_is_done(const struct handshake *self)
{
    return self->state == DONE;
}

uint8_t handshake_next_scheme(const struct handshake *self, bool *signs)
{
    *signs = self->state == SEND_SIGNATURE;
    switch (self->state) {
    case SEND_HELLO:
    case AWAIT_HELLO:
        return uses_kem(self) ? self->kem_type->wire_id : 0;
    case SEND_KEY_EXCHANGE:
        return self->kem_type->wire_id;
    case AWAIT_CHAIN:
    case AWAIT_RENEWAL_OR_FINISHED:
        return self->holder.key_type->wire_id;
    case SEND_SIGNATURE:
        return self->policy->own.key_type->wire_id;
    default:
        return 0;
    }
}

enum refusal handshake_step(struct handshake *self)
{
    enum refusal refusal = self->state < DONE ? steps[self->state].run(self) : REFUSAL_UNEXPECTED;
    if (refusal)
        self->state = REFUSED;
    return refusal;
}
