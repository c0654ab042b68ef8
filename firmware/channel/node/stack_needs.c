#include "channel.h"

const struct channel_stack_need channel_stack_needs[] = {CHANNEL_STACK_NEEDS, {0, 0}};
