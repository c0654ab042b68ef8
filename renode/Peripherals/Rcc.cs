using System;
using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>The flags in RCC_CSR. Every reset also pulls NRST low, and so sets PINRSTF.</summary>
public enum ResetCause : uint
{
    Pin = 1u << 26,
    PowerOn = Pin | 1u << 27 | 1u << 25,
    Software = Pin | 1u << 28,
    IndependentWatchdog = Pin | 1u << 29,
    WindowWatchdog = Pin | 1u << 30,
    LowPower = Pin | 1u << 31,
}

/// <summary>
/// Reset and clock control (RM0090, chapter 7). Every frequency on the chip derives from these
/// registers. Start-up times are the typical ones of DS8626, tables 32 to 35. For a PLL it gives only
/// a range, 75 to 300 µs, so that time is assumed.
/// </summary>
public sealed class Rcc : ChipPeripheral
{
    public Rcc(Chip chip) : base(chip, "RCC")
    {
        hsi = new Oscillator(chip, 2_200, () => BecameReady(2));
        hse = new Oscillator(chip, 2_000_000, () => BecameReady(3));
        pll = new Oscillator(chip, 100_000, () => BecameReady(4));
        i2sPll = new Oscillator(chip, 100_000, () => BecameReady(5));
        lsi = new Oscillator(chip, 15_000, () => BecameReady(0));
        lse = new Oscillator(chip, 2_000_000_000, () => BecameReady(1));
        hsi.Run(true, atOnce: true);
        limitsDue = chip.Cpu.Time.CreateAlarm(CheckLimits);

        control = Define(0x00, "CR", 0x050D_00F9, 0x0000_0083).OnWrite(WriteControl).AfterWrite(Update);
        pllConfig = Define(0x04, "PLLCFGR", 0x0F43_7FFF, 0x2400_3010).OnWrite(WritePllConfig);
        config = Define(0x08, "CFGR", 0xFFFF_FCF3).AfterWrite(Update);
        interrupts = Define(0x0C, "CIR", 0x3F00).OnWrite(WriteInterrupts).AfterWrite(Update);
        backup = Define(0x70, "BDCR", 0x0001_8305).Retained().OnWrite(WriteBackup).AfterWrite(Update);
        status = Define(0x74, "CSR", LsiOn, (uint)ResetCause.PowerOn).Retained()
            .OnWrite(WriteStatus).AfterWrite(Update);
        Define(0x80, "SSCGR", 0xCFFF_FFFF).Unmodelled("SSCGEN", 1u << 31);
        Define(0x84, "PLLI2SCFGR", 0x7000_7FC0, 0x2000_3000);

        uint[] sleepDefaults = [0x7E67_91FF, 0xF1, 0x1, 0x36FE_C9FF, 0x0007_5F33];
        uint[] resettable = [0x2260_11FF, 0xF1, 0x1, 0x36FE_C9FF, 0x0007_5933];
        foreach (var bus in Enum.GetValues<ClockBus>())
        {
            var (index, name) = ((int)bus, bus.ToString().ToUpperInvariant());
            var offset = 4 * (bus >= ClockBus.Apb1 ? index + 1 : index);
            resets[index] = Define(0x10 + offset, $"{name}RSTR", resettable[index]).AfterWrite(() => ResetPeripherals(bus));
            enables[index] = Define(0x30 + offset, $"{name}ENR", ClockGate.MaskOf(bus), bus == ClockBus.Ahb1 ? 1u << 20 : 0)
                .AfterWrite(Update);
            Define(0x50 + offset, $"{name}LPENR", sleepDefaults[index], sleepDefaults[index]);
        }
    }

    public GPIO IRQ { get; } = new();

    /// <summary>The crystal on HSE; zero if none is fitted.</summary>
    public ulong CrystalHz { get; set; } = 8_000_000;

    internal double AhbHz => Chip.Mode == PowerMode.Run ? SystemHz / AhbDivider : 0;

    internal double Apb1Hz => AhbHz / ApbDivider(ClockBus.Apb1);

    internal double Apb2Hz => AhbHz / ApbDivider(ClockBus.Apb2);

    internal double Pll48Hz => pll.IsReady && pllConfig.Field(24, 4) >= 2 ? VcoHz / pllConfig.Field(24, 4) : 0;

    internal double RtcHz => !backup.Has(RtcEnable) ? 0 : backup.Field(8, 2) switch
    {
        1 => RunningLseHz,
        2 => RunningLsiHz,
        3 when hse.IsReady && config.Field(16, 5) >= 2 => (double)CrystalHz / config.Field(16, 5),
        _ => 0,
    };

    internal double RunningLsiHz => lsi.IsReady ? LsiHz : 0;

    internal double RunningLseHz => lse.IsReady ? LseHz : 0;

    internal (uint, uint, uint, uint, uint) EnableBits => (enables[0].Value, enables[1].Value, enables[2].Value, enables[3].Value, enables[4].Value);

    internal bool IsEnabled(ClockGate gate) => enables[(int)gate.Bus].Has(gate.Mask);

    internal bool IsRunning(ClockGate gate) => IsEnabled(gate) && !resets[(int)gate.Bus].Has(gate.ResetMask);

    internal double ClockHzOf(ClockGate gate) => !IsRunning(gate) ? 0 : AhbHz / ApbDivider(gate.Bus);

    /// <summary>Timers run at twice their bus clock unless the bus is undivided.</summary>
    internal double TimerHzOf(ClockGate gate) => ClockHzOf(gate) * (ApbDivider(gate.Bus) == 1 ? 1 : 2);

    internal void NoteReset(ResetCause cause) =>
        status.Value = cause == ResetCause.PowerOn ? (uint)cause : status.Value | (uint)cause;

    /// <summary>Stop mode switches HSE and the PLLs off, so the core wakes on HSI.</summary>
    internal void FallBackToHsi()
    {
        control.Value = (control.Value & ~(HseOn | PllOn | I2sPllOn)) | HsiOn;
        config.Value &= ~0xFu;
        hsi.Run(true, atOnce: true);
    }

    internal void ResetBackupDomain()
    {
        backup.Value = 0;
        Chip.Find<Rtc>().ResetBackupDomain();
        Chip.Find<Pwr>().LoseBackupRegulator();
    }

    /// <summary>Works out every clock again and tells whoever runs from one.</summary>
    internal void Update()
    {
        RunOscillators();
        var wanted = config.Field(0, 2);
        if (wanted < 3 && new[] { hsi, hse, pll }[wanted].IsReady)
        {
            config.Value = (config.Value & ~0xCu) | wanted << 2;
        }
        IRQ.Set((interrupts.Field(0, 6) & interrupts.Field(8, 6)) != 0);
        Chip.Cpu.Time.ClockHz = (ulong)Math.Round(AhbHz);
        Chip.Cpu.SetBusDividers(ApbDivider(ClockBus.Apb1), ApbDivider(ClockBus.Apb2));
        foreach (var peripheral in Chip.Peripherals)
        {
            peripheral.RefreshClock();
        }
        if (!limitsDue.IsSet && Excesses.Any())
        {
            limitsDue.SetAt(NowNs + SettlingNs);
        }
        Chip.Find<FlashInterface>().CheckWaitStates();
        Chip.ReportState();
    }

    internal const double LsiHz = 32_000;

    protected override void AfterReset()
    {
        status.Set(LsiOn, false);
        hsi.Run(true, atOnce: true);
    }

    private double PllInputHz => pllConfig.Has(PllFromHse) ? CrystalHz : HsiHz;

    private double VcoHz => PllInputHz * pllConfig.Field(6, 9) / pllConfig.Field(0, 6);

    private double SystemHz => config.Field(2, 2) switch
    {
        0 => HsiHz,
        1 => CrystalHz,
        _ => VcoHz / (2 * pllConfig.Field(16, 2) + 2),
    };

    private uint AhbDivider => config.Field(4, 4) switch
    {
        < 8 => 1,
        < 12 and var code => 2u << (int)(code - 8),
        var code => 64u << (int)(code - 12),
    };

    private IEnumerable<(string Clock, double Hz, int LimitMhz)> Excesses =>
        new (string, double Hz, int LimitMhz)[] { ("HCLK", AhbHz, Chip.Find<Pwr>().CoreLimitMhz), ("PCLK1", Apb1Hz, 42), ("PCLK2", Apb2Hz, 84) }
            .Where(clock => clock.Hz > clock.LimitMhz * 1.001e6);

    private uint ApbDivider(ClockBus bus)
    {
        var code = bus < ClockBus.Apb1 ? 0 : config.Field(bus == ClockBus.Apb1 ? 10 : 13, 3);
        return code < 4 ? 1 : 2u << (int)(code - 4);
    }

    private void RunOscillators()
    {
        hsi.Run(control.Has(HsiOn));
        hse.Run(control.Has(HseOn) && CrystalHz != 0, atOnce: control.Has(HseBypass));
        var fed = (pllConfig.Has(PllFromHse) ? hse : hsi).IsReady && pllConfig.Field(0, 6) >= 2;
        pll.Run(control.Has(PllOn) && fed && pllConfig.Field(6, 9) >= 2);
        i2sPll.Run(control.Has(I2sPllOn) && fed);
        lsi.Run(status.Has(LsiOn) || Chip.Find<IndependentWatchdog>().IsRunning);
        lse.Run(backup.Has(LseOn), atOnce: backup.Has(LseBypass));
        control.Set(HsiOn << 1, hsi.IsReady);
        control.Set(HseOn << 1, hse.IsReady);
        control.Set(PllOn << 1, pll.IsReady);
        control.Set(I2sPllOn << 1, i2sPll.IsReady);
        status.Set(LsiOn << 1, lsi.IsReady);
        backup.Set(LseOn << 1, lse.IsReady);
    }

    private void BecameReady(int flagBit)
    {
        interrupts.Value |= interrupts.Field(8, 6) & 1u << flagBit;
        Update();
        if (flagBit < 2)
        {
            // TIM5 may be waiting to capture LSI or LSE.
            Chip.RewireTriggers();
        }
    }

    private void WriteControl(uint value)
    {
        var inUse = config.Field(2, 2) switch
        {
            0 => HsiOn,
            1 => HseOn,
            _ => PllOn | (pllConfig.Has(PllFromHse) ? HseOn : HsiOn),
        };
        control.Store(value, locked: inUse | (control.Has(HseOn) ? HseBypass : 0));
    }

    private void WritePllConfig(uint value)
    {
        // The two PLLs share their source and its divider.
        var locked = control.Has(PllOn) ? pllConfig.Writable : control.Has(I2sPllOn) ? PllFromHse | PllInputDivider : 0;
        pllConfig.Store(value, locked);
        if (((value ^ pllConfig.Value) & locked) != 0)
        {
            Chip.Warn("RCC_PLLCFGR was written while the PLL was on, which has no effect");
        }
    }

    private void WriteInterrupts(uint value)
    {
        interrupts.Store(value);
        interrupts.Value &= ~((value >> 16) & 0xBF);
    }

    private void WriteBackup(uint value)
    {
        if (!Chip.Find<Pwr>().AllowsBackupWrite(backup.Name))
        {
            return;
        }
        if ((value & BackupReset) != 0)
        {
            ResetBackupDomain();
            value = BackupReset;
        }
        // The RTC's source can be chosen only once between backup domain resets.
        backup.Store(value, locked: backup.Has(RtcSource) ? RtcSource : 0);
    }

    private void WriteStatus(uint value)
    {
        status.Store(value);
        if ((value & RemoveFlags) != 0)
        {
            status.Value &= 0x00FF_FFFF;
        }
    }

    private void ResetPeripherals(ClockBus bus)
    {
        foreach (var peripheral in Chip.Peripherals)
        {
            if (peripheral.Gate is { } gate && gate.Bus == bus && resets[(int)bus].Has(gate.ResetMask))
            {
                peripheral.Reset();
            }
        }
        Update();
    }

    private void CheckLimits()
    {
        foreach (var (clock, hz, limitMhz) in Excesses)
        {
            var cure = clock == "HCLK" && hz < 169e6 ? "set VOS in PWR_CR"
                : $"is the firmware built for this board's {CrystalHz / 1e6:0.###} MHz crystal?";
            Chip.Warn($"{clock} is {hz / 1e6:0.##} MHz, above the limit of {limitMhz} MHz; {cure}");
        }
    }

    /// <summary>Zephyr switches to the PLL before it sets the bus dividers, so a brief excess is no mistake.</summary>
    private const ulong SettlingNs = 20_000;

    private const double HsiHz = 16_000_000, LseHz = 32_768;
    private const uint HsiOn = 1, HseOn = 1u << 16, HseBypass = 1u << 18, PllOn = 1u << 24, I2sPllOn = 1u << 26;
    private const uint PllFromHse = 1u << 22, PllInputDivider = 0x3F;
    private const uint LseOn = 1, LseBypass = 1u << 2, RtcSource = 3u << 8, RtcEnable = 1u << 15, BackupReset = 1u << 16;
    private const uint LsiOn = 1, RemoveFlags = 1u << 24;

    private readonly Oscillator hsi, hse, pll, i2sPll, lsi, lse;
    private readonly Alarm limitsDue;
    private readonly Register control, pllConfig, config, interrupts, backup, status;
    private readonly Register[] resets = new Register[5], enables = new Register[5];
}
