#include "certificate.h"

#include "bytes.h"

#define UNSIGNED_ID 0

enum offset {
    ROLE_AT = 5,
    KEY_TYPE_AT,
    ISSUER_KEY_TYPE_AT,
    NOT_BEFORE_AT = 12,
    NOT_AFTER_AT = 16,
    NAMES_AT = 20
};

static const uint8_t magic_and_format[] = {'P', 'Q', 'C', 'T', 1};

static const struct key_type key_types[] = {
    {0x44, 2, &scheme_mldsa44, NULL},
    {0x65, 3, &scheme_mldsa65, NULL},
    {0x87, 5, &scheme_mldsa87, NULL},
    {0xF9, 1, &scheme_falcon512_verifier, NULL},
    {0xFA, 5, &scheme_falcon1024_verifier, NULL},
    {0xB2, 1, NULL, &kem_mlkem512},
    {0xB3, 3, NULL, &kem_mlkem768},
    {0xB4, 5, NULL, &kem_mlkem1024},
};

static const struct key_type *find_key_type(uint8_t wire_id)
{
    for (size_t i = 0; i < COUNT_OF(key_types); i++)
        if (key_types[i].wire_id == wire_id)
            return &key_types[i];
    return NULL;
}

const struct key_type *kem_of_category(unsigned category)
{
    return find_key_type(category <= 1 ? 0xB2 : category <= 3 ? 0xB3 : 0xB4);
}

static bool is_name_character(uint8_t c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '_' || c == '.';
}

static bool read_name(char *name, const uint8_t *bytes, size_t length, size_t *offset)
{
    if (*offset >= length)
        return false;
    size_t name_bytes = bytes[(*offset)++];
    if (name_bytes == 0 || name_bytes > CERTIFICATE_MAX_NAME_BYTES || name_bytes > length - *offset)
        return false;
    for (size_t i = 0; i < name_bytes; i++) {
        if (!is_name_character(bytes[*offset]))
            return false;
        name[i] = (char)bytes[(*offset)++];
    }
    name[name_bytes] = '\0';
    return true;
}

bool certificate_parse(struct certificate *certificate, const uint8_t *bytes, size_t length)
{
    size_t offset = NAMES_AT;
    if (!read_name(certificate->subject, bytes, length, &offset) ||
        !read_name(certificate->issuer, bytes, length, &offset) ||
        memcmp(bytes, magic_and_format, sizeof magic_and_format) != 0 ||
        bytes[ROLE_AT] > HOLDER_DEVICE)
        return false;
    const struct key_type *type = find_key_type(bytes[KEY_TYPE_AT]);
    const struct key_type *signer = find_key_type(bytes[ISSUER_KEY_TYPE_AT]);
    if (!type || (bytes[ISSUER_KEY_TYPE_AT] != UNSIGNED_ID && !(signer && signer->signature)))
        return false;

    certificate->role = bytes[ROLE_AT];
    certificate->not_before_s = load32(bytes + NOT_BEFORE_AT);
    certificate->not_after_s = load32(bytes + NOT_AFTER_AT);
    certificate->key_type = type;
    certificate->issuer_key_type = signer;
    certificate->public_key = bytes + offset;
    certificate->public_key_bytes =
        type->kem ? type->kem->public_key_bytes : type->signature->public_key_bytes;
    certificate->bytes = bytes;
    certificate->length = length;
    certificate->covered_bytes = offset + certificate->public_key_bytes;
    return length == certificate->covered_bytes + (signer ? signer->signature->signature_bytes : 0);
}

enum refusal certificate_check_usable(const struct certificate *certificate, uint32_t now_s,
                                      unsigned category)
{
    if (now_s < certificate->not_before_s)
        return REFUSAL_NOT_YET_VALID;
    if (now_s > certificate->not_after_s)
        return REFUSAL_EXPIRED;
    return certificate->key_type->category < category ? REFUSAL_DOWNGRADE : REFUSAL_NONE;
}

enum refusal certificate_check_issued(const struct certificate *certificate,
                                      const struct certificate *issuer)
{
    if (certificate->issuer_key_type != issuer->key_type ||
        strcmp(certificate->issuer, issuer->subject) != 0)
        return REFUSAL_UNTRUSTED;
    if (certificate->role != issuer->role + 1)
        return REFUSAL_NOT_AN_ISSUER;
    struct signed_data covered = {.bytes = certificate->bytes,
                                  .length = certificate->covered_bytes};
    const uint8_t *signature = certificate->bytes + certificate->covered_bytes;
    bool valid = issuer->key_type->signature->verify(signature, &covered, issuer->public_key);
    return valid ? REFUSAL_NONE : REFUSAL_UNTRUSTED;
}
