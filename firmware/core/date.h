#pragma once

#include <stdint.h>

/* A clock that shows less has not been set, and counts from power-on. */
#define EARLIEST_UNIX_S 1000000000u

/* UTC, from 1970 to 2099, in which every fourth year is a leap year. */
struct date {
    uint32_t year, month, day, hour, minute, second;
};

static inline uint32_t date_to_unix_s(const struct date *date)
{
    static const uint16_t before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    uint32_t leap_days = (date->year - 1969) / 4 + (date->year % 4 == 0 && date->month > 2);
    uint32_t days =
        365 * (date->year - 1970) + leap_days + before_month[date->month - 1] + date->day - 1;
    return ((days * 24 + date->hour) * 60 + date->minute) * 60 + date->second;
}
