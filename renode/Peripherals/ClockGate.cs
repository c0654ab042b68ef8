using System.Collections.Generic;
using System.Linq;

namespace Antmicro.Renode.Peripherals.Pqrig;

public enum ClockBus { Ahb1, Ahb2, Ahb3, Apb1, Apb2 }

/// <summary>A peripheral's bit in the RCC's enable and reset registers (RM0090, section 7.3).</summary>
public sealed record ClockGate(string Name, ClockBus Bus, int Bit)
{
    public static IReadOnlyList<ClockGate> All { get; } =
    [
        .. Row(ClockBus.Ahb1, 0, "GPIOA GPIOB GPIOC GPIOD GPIOE GPIOF GPIOG GPIOH GPIOI - - - CRC"),
        .. Row(ClockBus.Ahb1, 18, "BKPSRAM - CCMDATARAM DMA1 DMA2 - - ETHMAC ETHMACTX ETHMACRX"),
        .. Row(ClockBus.Ahb1, 28, "ETHMACPTP OTGHS OTGHSULPI"),
        .. Row(ClockBus.Ahb2, 0, "DCMI - - - CRYP HASH RNG OTGFS"),
        .. Row(ClockBus.Ahb3, 0, "FSMC"),
        .. Row(ClockBus.Apb1, 0, "TIM2 TIM3 TIM4 TIM5 TIM6 TIM7 TIM12 TIM13 TIM14 - - WWDG - - SPI2 SPI3"),
        .. Row(ClockBus.Apb1, 17, "USART2 USART3 UART4 UART5 I2C1 I2C2 I2C3 - CAN1 CAN2 - PWR DAC"),
        .. Row(ClockBus.Apb2, 0, "TIM1 TIM8 - - USART1 USART6 - - ADC1 ADC2 ADC3 SDIO SPI1 - SYSCFG"),
        .. Row(ClockBus.Apb2, 16, "TIM9 TIM10 TIM11"),
    ];

    public uint Mask => 1u << Bit;

    /// <summary>The three ADCs share one reset bit.</summary>
    public uint ResetMask => Name.StartsWith("ADC", System.StringComparison.Ordinal) ? 1u << 8 : Mask;

    public static ClockGate? Find(string name) => All.FirstOrDefault(gate => gate.Name == name);

    public static uint MaskOf(ClockBus bus) =>
        All.Where(gate => gate.Bus == bus).Aggregate(0u, (mask, gate) => mask | gate.Mask);

    private static IEnumerable<ClockGate> Row(ClockBus bus, int firstBit, string names) =>
        names.Split(' ')
            .Select((name, index) => new ClockGate(name, bus, firstBit + index))
            .Where(gate => gate.Name != "-");
}
