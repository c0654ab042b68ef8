using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>A DMA controller (RM0090, chapter 10): eight streams, their flags and their requests.</summary>
public sealed partial class Dma : ChipPeripheral, INumberedGPIOOutput
{
    public Dma(Chip chip, string name) : base(chip, name)
    {
        flags = [Define(0x00, "LISR"), Define(0x04, "HISR")];
        Define(0x08, "LIFCR").OnWrite(value => ClearFlags(0, value));
        Define(0x0C, "HIFCR").OnWrite(value => ClearFlags(1, value));
        var channels = (IsFirst ? FirstRequests : SecondRequests).Select(row => row.Split(' ')).ToArray();
        streams = [.. Enumerable.Range(0, 8).Select(index => new Stream(this, index, [.. channels.Select(row => row[index])]))];
        Connections = streams.Index().ToDictionary(entry => entry.Index, entry => (IGPIO)entry.Item.Interrupt);
    }

    public IReadOnlyDictionary<int, IGPIO> Connections { get; }

    protected override void AfterReset() => UpdateStreams();

    protected override void AfterClockChange() => UpdateStreams();

    private bool IsFirst => Name == "DMA1";

    private void ClearFlags(int half, uint value)
    {
        flags[half].Value &= ~value;
        UpdateStreams();
    }

    private void UpdateStreams()
    {
        foreach (var stream in streams)
        {
            stream.Update();
        }
    }

    /// <summary>Neither controller reaches CCM or the bit-band aliases, and DMA1's peripheral port only APB1.</summary>
    private bool Reaches(uint address, bool peripheralPort, bool writing)
    {
        if (peripheralPort && IsFirst && address is < 0x4000_0000 or >= 0x4000_8000)
        {
            return false;
        }
        var inReach = (address >> 24) switch
        {
            0x00 or 0x08 or 0x1F => !writing,
            0x20 or 0x40 or 0x50 => true,
            _ => false,
        };
        return inReach && Chip.Bus.WhatIsAt(address) is not null;
    }

    // The request mapping tables of section 10.3.3: a row for each channel, a column for each stream.
    private static readonly string[] FirstRequests =
    [
        "SPI3_RX - SPI3_RX SPI2_RX SPI2_TX SPI3_TX - SPI3_TX",
        "I2C1_RX - TIM7_UP - TIM7_UP I2C1_RX I2C1_TX I2C1_TX",
        "TIM4_CH1 - - TIM4_CH2 - - TIM4_UP TIM4_CH3",
        "- TIM2_UP/TIM2_CH3 I2C3_RX - I2C3_TX TIM2_CH1 TIM2_CH2/TIM2_CH4 TIM2_UP/TIM2_CH4",
        "UART5_RX USART3_RX UART4_RX USART3_TX UART4_TX USART2_RX USART2_TX UART5_TX",
        "- - TIM3_CH4/TIM3_UP - TIM3_CH1 TIM3_CH2 - TIM3_CH3",
        "TIM5_CH3/TIM5_UP TIM5_CH4 TIM5_CH1 TIM5_CH4 TIM5_CH2 - TIM5_UP -",
        "- TIM6_UP I2C2_RX I2C2_RX USART3_TX - - I2C2_TX",
    ];

    private static readonly string[] SecondRequests =
    [
        "ADC1 - TIM8_CH1/TIM8_CH2/TIM8_CH3 - ADC1 - TIM1_CH1/TIM1_CH2/TIM1_CH3 -",
        "- - ADC2 ADC2 - - - -",
        "ADC3 ADC3 - - - - - -",
        "SPI1_RX - SPI1_RX SPI1_TX - SPI1_TX - -",
        "- - USART1_RX - - USART1_RX - USART1_TX",
        "- USART6_RX USART6_RX - - - USART6_TX USART6_TX",
        "- TIM1_CH1 TIM1_CH2 TIM1_CH1 TIM1_CH4 TIM1_UP TIM1_CH3 -",
        "- TIM8_UP TIM8_CH1 TIM8_CH2 TIM8_CH3 - - TIM8_CH4",
    ];

    private readonly Register[] flags;
    private readonly Stream[] streams;
}
