using System;
using System.Text.Json.Nodes;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// The random number generator (RM0090, chapter 24): 32 bits from the machine's seed at a steady
/// rate, whenever the last were read. The host can inject a seed error.
/// </summary>
public sealed class Rng : ChipPeripheral, ILinkTarget
{
    public Rng(Chip chip, PeripheralDescription part) : base(chip, part)
    {
        wordReady = chip.Cpu.Time.CreateAlarm(() =>
        {
            status!.Value |= Ready;
            Update();
        });
        control = Define(0x00, "CR", Enable | InterruptEnable).AfterWrite(Update);
        status = Define(0x04, "SR").OnWrite(value => status!.Value &= value | ~(ClockErrorSeen | SeedErrorSeen))
            .AfterWrite(Update);
        Define(0x08, "DR").OnRead(ReadData);
    }

    public JsonNode? Handle(string command, JsonObject arguments)
    {
        if (command != "seed_error")
        {
            throw new ArgumentException($"{Name} has no command {command}");
        }
        status.Value = status.Value & ~Ready | SeedError | SeedErrorSeen;
        Update();
        return null;
    }

    protected override double InputClockHz => base.InputClockHz > 0 ? Chip.Rcc.Pll48Hz : 0;

    protected override void AfterClockChange() => Update();

    protected override void AfterReset() => Update();

    private uint ReadData()
    {
        if (!status.Has(Ready))
        {
            return 0;
        }
        status.Value &= ~Ready;
        Update();
        return (bits ??= new SeededBits(Chip.Cpu.Seed, "rng")).Next();
    }

    private void Update()
    {
        var on = control.Has(Enable);
        startNs = on && ClockHz > 0 ? startNs ?? NowNs : null;
        var tooSlow = on && ClockHz < Chip.Rcc.AhbHz / 16;
        status.Value |= tooSlow && !status.Has(ClockError) ? ClockErrorSeen : 0;
        status.Set(ClockError, tooSlow);
        status.Value &= on ? uint.MaxValue : ~SeedError;
        if (startNs is not { } start || status.Has(Ready | SeedError))
        {
            wordReady.Cancel();
        }
        else if (!wordReady.IsSet)
        {
            var periodNs = ClocksPerWord * 1e9 / ClockHz;
            var words = Math.Floor((NowNs - start) / periodNs) + 1;
            wordReady.SetAt(start + (ulong)Math.Ceiling(words * periodNs));
        }
        Interrupt.Set(control.Has(InterruptEnable) && status.Has(Ready | ClockErrorSeen | SeedErrorSeen));
    }

    /// <summary>RM0090 says 40, but two authors measured 42: see the fidelity page.</summary>
    private const int ClocksPerWord = 42;
    private const uint Enable = 1u << 2, InterruptEnable = 1u << 3;
    private const uint Ready = 1, ClockError = 1u << 1, SeedError = 1u << 2, ClockErrorSeen = 1u << 5, SeedErrorSeen = 1u << 6;

    private readonly Register control, status;
    private readonly Alarm wordReady;
    private SeededBits? bits;
    private ulong? startNs;
}
