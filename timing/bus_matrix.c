/* What it costs the core to reach a slave: the bus matrix, and the bridges to the APBs. */
#include "pipeline.h"

/* An APB transfer takes two of its own clocks. */
int bus_wait_states(const struct config *config, enum region region)
{
    return config->rule.apb_wait_states && is_apb(region) ? 2 * apb_divider(config, region) - 1 : 0;
}

/* It also begins only at an edge of that clock. */
static int cycles_to_clock_edge(const struct passage *passage, enum region region, int data_cycle)
{
    if (!is_apb(region) || !passage->config->rule.apb_clock_edge)
        return 0;
    return -(passage->clock_phase + data_cycle) % apb_divider(passage->config, region);
}

static int arbitration_cycles(const struct passage *passage, enum region region, int address_cycle)
{
    const struct pipeline *p = passage->pipeline;
    bool queued_behind_store =
        address_cycle == p->store_done && address_cycle > p->execute_free + 1;
    bool still_joined =
        region == p->data_region && (address_cycle == p->data_bus_free || queued_behind_store);

    return region & ARBITRATED && !still_joined && passage->config->rule.bus_arbitration;
}

/* SRAM1 is joined for nothing only after the system bus has been idle. */
static int rejoining_cycles(const struct passage *passage, enum region region, int address_cycle)
{
    const struct pipeline *p = passage->pipeline;

    return region == REGION_SRAM1 && p->data_region & ARBITRATED &&
           address_cycle == p->data_bus_free && passage->config->rule.bus_rejoining;
}

/* The core's data bus leads either to CCM or, through the matrix, to the flash. */
static int turn_data_bus(struct passage *passage, enum region region)
{
    struct pipeline *p = passage->pipeline;
    bool turns = region == REGION_CCM && p->data_bus_at_flash;

    if (region == REGION_CCM || region == REGION_FLASH)
        p->data_bus_at_flash = region == REGION_FLASH;
    return turns && passage->config->rule.ccm_turn;
}

int bus_join(struct passage *passage, enum region region, int address_cycle)
{
    const struct config *config = passage->config;
    int arbitration = arbitration_cycles(passage, region, address_cycle);
    int rejoining = rejoining_cycles(passage, region, address_cycle);
    int turn = turn_data_bus(passage, region);
    int edge = cycles_to_clock_edge(passage, region, address_cycle + arbitration + 1);
    /* A copy by DMA gets every other turn at the RAMs that it uses. */
    int contention = config->copied_regions & region_bit(region) && config->rule.dma_contention;

    blame(passage, REASON_bus_arbitration, arbitration);
    blame(passage, REASON_bus_rejoining, rejoining);
    blame(passage, REASON_ccm_turn, turn);
    blame(passage, REASON_apb_clock_edge, edge);
    blame(passage, REASON_dma_contention, contention);
    return arbitration + rejoining + turn + edge + contention;
}
