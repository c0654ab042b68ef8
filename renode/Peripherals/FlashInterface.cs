using System;
using System.Linq;
using System.Text.Json.Nodes;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>The flash interface's registers and locks (RM0090, chapter 3).</summary>
public sealed partial class FlashInterface : ChipPeripheral, ILinkTarget
{
    public FlashInterface(Chip chip, SystemMemory systemMemory) : base(chip, "FLASH")
    {
        this.systemMemory = systemMemory;
        finished = chip.Cpu.Time.CreateAlarm(Finish);
        powerFails = chip.Cpu.Time.CreateAlarm(() => chip.CutPower(outageNs));

        access = Define(0x00, "ACR", 0x1F07).AfterWrite(WroteAccess);
        Define(0x04, "KEYR").OnWrite(key => TryKey(ref keysSeen, key, [0x4567_0123, 0xCDEF_89AB], control!, Locked));
        Define(0x08, "OPTKEYR").OnWrite(key => TryKey(ref optionKeysSeen, key, [0x0819_2A3B, 0x4C5D_6E7F], optionControl!, OptionsLocked));
        status = Define(0x0C, "SR").OnWrite(value => status!.Value &= ~value | Busy).AfterWrite(Update);
        control = Define(0x10, "CR", 0x8300_037F, Locked).OnWrite(WriteControl).AfterWrite(Update);
        optionControl = Define(0x14, "OPTCR", FlashOptions.Mask | OptionsLocked, Options.Bits | OptionsLocked).OnWrite(WriteOptionControl);
    }

    public GPIO IRQ { get; } = new();

    public JsonNode? Handle(string command, JsonObject arguments)
    {
        switch (command)
        {
            case "count_operations":
                return operationCount;
            case "cut_power":
                fatalOperation = operationCount + (ulong)arguments["operation"]!;
                outageNs = (ulong?)arguments["off_ns"];
                return null;
            case "get_options":
                return Options.Bits;
            case "set_options":
                Options = new FlashOptions((uint)arguments["bits"]! & FlashOptions.Mask);
                return null;
            default:
                throw new ArgumentException($"{Name} has no command {command}");
        }
    }

    internal FlashOptions Options { get; private set; } = FlashOptions.Factory;

    internal bool CachesInstructions => access.Has(1u << 9);

    /// <summary>Each wait state is good for 30 MHz, at 2.7 V or more (RM0090, table 11).</summary>
    internal void CheckWaitStates()
    {
        var needed = (int)Math.Ceiling(Chip.Rcc.AhbHz / 30e6) - 1;
        if (access.Field(0, 3) < needed)
        {
            Chip.Warn($"FLASH_ACR gives {access.Field(0, 3)} wait states, but {Chip.Rcc.AhbHz / 1e6:0.##} MHz needs {needed}; "
                + "a real board would crash, so set LATENCY before raising the clock");
        }
    }

    /// <summary>A store to the flash array or the OTP area.</summary>
    internal void Program(uint address, byte[] data)
    {
        WaitUntilIdle();
        var inOtp = address >= SystemMemory.Start;
        if (!control.Has(Programming))
        {
            Refuse(SequenceError | (data.Length == WidthBytes ? 0 : ParallelismError), "PG in FLASH_CR is not set (a null or stray pointer?)");
        }
        else if (data.Length != WidthBytes)
        {
            Refuse(ParallelismError, $"it is {8 * data.Length} bits wide, but PSIZE in FLASH_CR selects {8 * WidthBytes}");
        }
        else if (address % 16 + data.Length > 16)
        {
            Refuse(AlignmentError, "it crosses a 128-bit row");
        }
        else if (inOtp ? !systemMemory.IsProgrammable(address) : Options.Protects(SectorAt(address)))
        {
            Refuse(ProtectionError, "the address is write-protected");
        }
        else
        {
            Begin(Programme(inOtp ? systemMemory : MainMemory, address - (inOtp ? SystemMemory.Start : Flash.Start), data));
        }
    }

    protected override void BeforeReset() => CutShort();

    protected override void AfterReset()
    {
        keysSeen = optionKeysSeen = 0;
        optionControl.Value = Options.Bits | OptionsLocked;
        Chip.Cpu.SetFlashAccess(access.Value);
        Update();
    }

    private Flash MainMemory => (Flash)Chip.Bus.WhatPeripheralIsAt(Flash.Start);

    private int WidthBytes => 1 << (int)control.Field(8, 2);

    private void WroteAccess()
    {
        Chip.Cpu.SetFlashAccess(access.Value);
        CheckWaitStates();
        Chip.ReportState();
    }

    /// <summary>A wrong key is a bus error, and keeps the lock shut until reset.</summary>
    private void TryKey(ref int seen, uint key, uint[] keys, Register register, uint lockBit)
    {
        if (seen == Jammed || !register.Has(lockBit) || key != keys[seen])
        {
            seen = Jammed;
            Chip.Warn($"{register.Name} was given a wrong key, or a key while it was unlocked, which is a bus error");
            Chip.Cpu.RaiseBusFault();
        }
        else if (++seen == keys.Length)
        {
            seen = 0;
            register.Value &= ~lockBit;
        }
    }

    private void WriteControl(uint value)
    {
        WaitUntilIdle();
        if (control.Has(Locked))
        {
            if ((value & (Programming | StartErase)) != 0)
            {
                Chip.Warn("a write to FLASH_CR was ignored, because it is locked; write both keys to FLASH_KEYR first");
            }
            return;
        }
        control.Store(value);
        if ((value & StartErase) == 0 || !control.Has(SectorErase | MassErase))
        {
            return;
        }
        int[] sectors = control.Has(MassErase) ? [.. Enumerable.Range(0, SectorCount)] : [(int)control.Field(3, 4)];
        if (sectors.Any(sector => sector >= SectorCount || Options.Protects(sector)))
        {
            Fail(ProtectionError);
            Chip.Warn("a flash erase was refused, because the sector is write-protected or does not exist");
            return;
        }
        control.Value |= StartErase;
        Begin(Erase(sectors));
    }

    private void WriteOptionControl(uint value)
    {
        const uint start = 1u << 1;
        WaitUntilIdle();
        if (optionControl.Has(OptionsLocked))
        {
            return;
        }
        optionControl.Store(value);
        if ((value & start) != 0 && Options.ReadProtectionLevel < 2)
        {
            Begin(ChangeOptions(new FlashOptions(value & FlashOptions.Mask)));
        }
    }

    private void Refuse(uint errors, string reason)
    {
        Fail(errors);
        Chip.Warn($"a store to flash was ignored, because {reason}");
    }

    private void Fail(uint errors)
    {
        status.Value |= errors | (control.Has(ErrorInterrupt) ? OperationError : 0);
        Update();
    }

    private void Update() =>
        IRQ.Set((status.Has(EndOfOperation) && control.Has(EndInterrupt)) || (status.Has(OperationError) && control.Has(ErrorInterrupt)));

    private const int Jammed = -1;
    private const uint EndOfOperation = 1, OperationError = 1u << 1, ProtectionError = 1u << 4, AlignmentError = 1u << 5;
    private const uint ParallelismError = 1u << 6, SequenceError = 1u << 7, Busy = 1u << 16;
    private const uint Programming = 1, SectorErase = 1u << 1, MassErase = 1u << 2, StartErase = 1u << 16;
    private const uint EndInterrupt = 1u << 24, ErrorInterrupt = 1u << 25, Locked = 1u << 31, OptionsLocked = 1;

    private readonly SystemMemory systemMemory;
    private readonly Register access, status, control, optionControl;
    private int keysSeen, optionKeysSeen;
}
