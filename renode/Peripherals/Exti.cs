using System;
using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// The edge detectors that interrupt the core and end Stop mode (RM0090, section 12.2). Lines that
/// share an interrupt share an output: lines 5 to 9 are output 5, and 10 to 15 are output 10.
/// </summary>
public sealed class Exti : ChipPeripheral, INumberedGPIOOutput
{
    public Exti(Chip chip) : base(chip, "EXTI")
    {
        interruptMask = Define(0x00, "IMR", AllLines).AfterWrite(Update);
        eventMask = Define(0x04, "EMR", AllLines);
        risingEdges = Define(0x08, "RTSR", AllLines);
        fallingEdges = Define(0x0C, "FTSR", AllLines);
        software = Define(0x10, "SWIER", AllLines).AfterWrite(before => Fire(software!.Value & ~before));
        pending = Define(0x14, "PR").OnWrite(Acknowledge);
    }

    public IReadOnlyDictionary<int, IGPIO> Connections { get; } =
        Outputs.ToDictionary(output => output.FirstLine, _ => (IGPIO)new GPIO());

    internal const int SupplyLine = 16, RtcAlarmLine = 17, RtcWakeUpLine = 22;

    internal bool HasPendingLine => pending.Value != 0;

    internal void NotePinEdge(char port, int pin, bool rising)
    {
        if (Chip.Find<Syscfg>()?.PortOfLine(pin) == port)
        {
            NoteEdge(pin, rising);
        }
    }

    /// <summary>Takes the level of a line that another peripheral drives.</summary>
    internal void SetLine(int line, bool high)
    {
        if (high != ((levels >> line & 1) != 0))
        {
            levels ^= 1u << line;
            NoteEdge(line, high);
        }
    }

    protected override bool IsOnApb => true;

    protected override void AfterReset() => Update();

    private void NoteEdge(int line, bool rising) => Fire((rising ? risingEdges : fallingEdges).Value & 1u << line);

    private void Fire(uint lines)
    {
        pending.Value |= lines & interruptMask.Value;
        Update();
        if (eventMask.Has(lines))
        {
            Chip.Cpu.Interrupts.SendEvent();
            Array.ForEach([11, 15], line => TriggerAdcs(line, lines));
        }
        Chip.WakeFromStop();
    }

    private void TriggerAdcs(int line, uint fired)
    {
        if ((fired >> line & 1) != 0)
        {
            Chip.Trigger($"EXTI{line}");
        }
    }

    private void Acknowledge(uint lines)
    {
        pending.Value &= ~lines;
        software.Value &= ~lines;
        Update();
    }

    private void Update()
    {
        foreach (var (firstLine, count) in Outputs)
        {
            Connections[firstLine].Set((pending.Field(firstLine, count) & interruptMask.Field(firstLine, count)) != 0);
        }
    }

    private const uint AllLines = 0x7F_FFFF;

    private static readonly (int FirstLine, int Count)[] Outputs =
        [(0, 1), (1, 1), (2, 1), (3, 1), (4, 1), (5, 5), (10, 6), (16, 1), (17, 1), (18, 1), (19, 1), (20, 1), (21, 1), (22, 1)];

    private readonly Register interruptMask, eventMask, risingEdges, fallingEdges, software, pending;
    private uint levels;
}
