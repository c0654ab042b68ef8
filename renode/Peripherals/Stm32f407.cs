using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;
using Antmicro.Renode.Core.Structure;
using Antmicro.Renode.Peripherals.Bus;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// Where each peripheral is: addresses as in RM0090 table 1, interrupts as in ST's stm32f407xx.h, and
/// pins as in ST's pin data for the largest package. Renode would take 0.15 s for each board to read
/// this from a platform file.
/// </summary>
internal sealed class Stm32f407(Chip chip, SystemControl nvic)
{
    public void AddPeripherals()
    {
        AddSystem();
        AddPins();
        AddSerialBuses();
        AddConverters();
        AddTimers();
        AddUnmodelled();
    }

    private void AddSystem()
    {
        var systemMemory = Add(SystemMemory.Start, "system_memory", new SystemMemory(chip));
        Add(0x2200_0000, "sram_bit_band", new BitBand(chip, MemoryMap.SramStart));
        Add(0x4200_0000, "peripheral_bit_band", new BitBand(chip, 0x4000_0000));
        Add(0x4002_3C00, "flash_interface", new FlashInterface(chip, systemMemory)).IRQ.Connect(nvic, 4);
        Add(0x4002_4000, new BackupSram(chip));
        Add(0x4002_3800, new Rcc(chip)).IRQ.Connect(nvic, 5);
        Add(0x4000_7000, new Pwr(chip));
        Add(0x4000_2800, new Rtc(chip));
        Add(0x4000_3000, new IndependentWatchdog(chip));
        Add(0x4000_2C00, new WindowWatchdog(chip)).IRQ.Connect(nvic, 0);
        Connect(Add(0x4002_6000, new Dma(chip, "DMA1")), [11, 12, 13, 14, 15, 16, 17, 47]);
        Connect(Add(0x4002_6400, new Dma(chip, "DMA2")), [56, 57, 58, 59, 60, 68, 69, 70]);
        Add(0x4002_3000, new Crc(chip));
        Add(0x5006_0800, new Rng(chip)).IRQ.Connect(nvic, 80);
        Add(0xE004_2000, new DebugMcu(chip));
    }

    private void AddPins()
    {
        Add(0x4001_3800, new Syscfg(chip));
        Connect(Add(0x4001_3C00, new Exti(chip)), [6, 7, 8, 9, 10, 23, 40, 1, 41, 42, 62, 76, 2, 3]);
        // The debug port's pins start with their alternate function.
        Add(0x4002_0000, new GpioPort(chip, "GPIOA", modeReset: 0xA800_0000, speedReset: 0x0C00_0000, pullReset: 0x6400_0000));
        Add(0x4002_0400, new GpioPort(chip, "GPIOB", modeReset: 0x280, speedReset: 0xC0, pullReset: 0x100));
        for (var letter = 'C'; letter <= 'I'; letter++)
        {
            Add(0x4002_0000 + 0x400 * (uint)(letter - 'A'), new GpioPort(chip, $"GPIO{letter}"));
        }
    }

    private void AddSerialBuses()
    {
        Add(0x4001_1000, new Usart(chip, "USART1", "PA9 PB6", "PA10 PB7", 7)).IRQ.Connect(nvic, 37);
        Add(0x4000_4400, new Usart(chip, "USART2", "PA2 PD5", "PA3 PD6", 7)).IRQ.Connect(nvic, 38);
        Add(0x4000_4800, new Usart(chip, "USART3", "PB10 PC10 PD8", "PB11 PC11 PD9", 7)).IRQ.Connect(nvic, 39);
        Add(0x4000_4C00, new Usart(chip, "UART4", "PA0 PC10", "PA1 PC11", 8)).IRQ.Connect(nvic, 52);
        Add(0x4000_5000, new Usart(chip, "UART5", "PC12", "PD2", 8)).IRQ.Connect(nvic, 53);
        Add(0x4001_1400, new Usart(chip, "USART6", "PC6 PG14", "PC7 PG9", 8)).IRQ.Connect(nvic, 71);

        Add(0x4001_3000, new Spi(chip, "SPI1", "PA4 PA15", 5)).IRQ.Connect(nvic, 35);
        Add(0x4000_3800, new Spi(chip, "SPI2", "PB9 PB12 PI0", 5)).IRQ.Connect(nvic, 36);
        Add(0x4000_3C00, new Spi(chip, "SPI3", "PA4 PA15", 6)).IRQ.Connect(nvic, 51);

        foreach (var (address, name, interrupt) in new[] { (0x4000_5400u, "I2C1", 31), (0x4000_5800u, "I2C2", 33), (0x4000_5C00u, "I2C3", 72) })
        {
            var i2c = Add(address, new I2c(chip, name));
            i2c.EventIRQ.Connect(nvic, interrupt);
            i2c.ErrorIRQ.Connect(nvic, interrupt + 1);
        }
        var monitor = new Ina219(chip);
        chip.Find<I2c>().Register(monitor, new NumberRegistrationPoint<int>(0x40));
        chip.Bus.Machine.SetLocalName(monitor, "ina219");
    }

    private void AddConverters()
    {
        const string pins = "PA0 PA1 PA2 PA3 PA4 PA5 PA6 PA7 PB0 PB1 PC0 PC1 PC2 PC3 PC4 PC5";
        var common = Add(0x4001_2300, new AdcCommon(chip));
        common.IRQ.Connect(nvic, 18);
        Add(0x4001_2000, new Adc(chip, "ADC1", common, pins));
        Add(0x4001_2100, new Adc(chip, "ADC2", common, pins));
        Add(0x4001_2200, new Adc(chip, "ADC3", common, "PA0 PA1 PA2 PA3 PF6 PF7 PF8 PF9 PF10 PF3 PC0 PC1 PC2 PC3 PF4 PF5"));
    }

    private void AddTimers()
    {
        var lines = new Dictionary<int, SharedLine>();
        SharedLine Line(int interrupt) => lines[interrupt] = lines.GetValueOrDefault(interrupt) ?? new SharedLine(nvic, interrupt);
        void Timer(uint address, string name, int interrupt, string pins = "", uint function = 0, string masters = "")
        {
            var timer = Add(address, new GeneralTimer(chip, name, name is "TIM2" or "TIM5" ? 32 : 16, pins, function, masters));
            Line(interrupt).Add(timer.IRQ);
            if (name is "TIM1" or "TIM8")
            {
                Line(interrupt + 1).Add(timer.TriggerIRQ);
                Line(interrupt + 2).Add(timer.CaptureCompareIRQ);
            }
        }
        Timer(0x4001_0000, "TIM1", 25, "PA8/PE9 PA9/PE11 PA10/PE13 PA11/PE14", 1, "TIM5 TIM2 TIM3 TIM4");
        Timer(0x4000_0000, "TIM2", 28, "PA0/PA5/PA15 PA1/PB3 PA2/PB10 PA3/PB11", 1, "TIM1 TIM8 TIM3 TIM4");
        Timer(0x4000_0400, "TIM3", 29, "PA6/PB4/PC6 PA7/PB5/PC7 PB0/PC8 PB1/PC9", 2, "TIM1 TIM2 TIM5 TIM4");
        Timer(0x4000_0800, "TIM4", 30, "PB6/PD12 PB7/PD13 PB8/PD14 PB9/PD15", 2, "TIM1 TIM2 TIM3 TIM8");
        Timer(0x4000_0C00, "TIM5", 50, "PA0/PH10 PA1/PH11 PA2/PH12 PA3/PI0", 2, "TIM2 TIM3 TIM4 TIM8");
        Timer(0x4000_1000, "TIM6", 54);
        Timer(0x4000_1400, "TIM7", 55);
        Timer(0x4001_0400, "TIM8", 44, "PC6/PI5 PC7/PI6 PC8/PI7 PC9/PI2", 3, "TIM1 TIM2 TIM4 TIM5");
        Timer(0x4001_4000, "TIM9", 24, "PA2/PE5 PA3/PE6", 3, "TIM2 TIM3 TIM10 TIM11");
        Timer(0x4001_4400, "TIM10", 25, "PB8/PF6", 3);
        Timer(0x4001_4800, "TIM11", 26, "PB9/PF7", 3);
        Timer(0x4000_1800, "TIM12", 43, "PB14/PH6 PB15/PH9", 9, "TIM4 TIM5 TIM13 TIM14");
        Timer(0x4000_1C00, "TIM13", 44, "PA6/PF8", 9);
        Timer(0x4000_2000, "TIM14", 45, "PA7/PF9", 9);
    }

    private void AddUnmodelled()
    {
        (uint Address, string Name, long Size)[] blocks =
        [
            (0x4000_3400, "I2S2ext", 0x400), (0x4000_4000, "I2S3ext", 0x400), (0x4000_6400, "CAN1", 0x400), (0x4000_6800, "CAN2", 0x400),
            (0x4000_7400, "DAC", 0x400), (0x4001_2C00, "SDIO", 0x400), (0x4002_8000, "ETH", 0x1400), (0x4004_0000, "OTG_HS", 0x4_0000),
            (0x5000_0000, "OTG_FS", 0x4_0000), (0x5005_0000, "DCMI", 0x400), (0xA000_0000, "FSMC", 0x1000), (0xE000_0000, "ITM", 0x1000),
            (0xE000_2000, "FPB", 0x1000), (0xE004_0000, "TPIU", 0x1000), (0xE004_1000, "ETM", 0x1000), (0xE00F_F000, "ROMTABLE", 0x1000),
        ];
        foreach (var (address, name, size) in blocks)
        {
            Add(address, new Unmodelled(chip, name, size));
        }
    }

    private T Add<T>(uint address, T peripheral) where T : ChipPeripheral => Add(address, peripheral.Name.ToLowerInvariant(), peripheral);

    private T Add<T>(uint address, string name, T peripheral) where T : IBusPeripheral, IKnownSize
    {
        chip.Bus.Register(peripheral, new BusRangeRegistration(address, (ulong)peripheral.Size));
        chip.Bus.Machine.SetLocalName(peripheral, name);
        return peripheral;
    }

    private void Connect(INumberedGPIOOutput source, int[] interrupts)
    {
        foreach (var (output, interrupt) in source.Connections.OrderBy(entry => entry.Key).Zip(interrupts))
        {
            output.Value.Connect(nvic, interrupt);
        }
    }
}
