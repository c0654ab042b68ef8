using System;
using System.Linq;

namespace Antmicro.Renode.Peripherals.Pqrig;

// Programming and erasing. An operation changes the cells when it ends; if a reset or a power cut
// ends it early, each bit that was to change has done so or not, at random. Times are the typical
// ones of DS8626, tables 40 and 41.
public sealed partial class FlashInterface
{
    private static int SectorAt(uint address) => Array.FindLastIndex(SectorStartsKb, startKb => startKb * 1024 <= address - Flash.Start);

    private Operation Programme(IMemory memory, long offset, byte[] data) =>
        new(ProgramNs, whole => Change(memory, offset, data.Length, whole, (old, index) => old & data[index]));

    private Operation Erase(int[] sectors)
    {
        var (firstKb, sizeKb) = (SectorStartsKb[sectors[0]], SectorStartsKb[sectors[^1] + 1] - SectorStartsKb[sectors[0]]);
        ulong[] msByWidth = sizeKb switch
        {
            16 => [400, 300, 250, 230],
            64 => [1200, 700, 550, 490],
            128 => [2000, 1300, 1000, 875],
            _ => [16_000, 11_000, 8000, 6900],
        };
        return new(msByWidth[control.Field(8, 2)] * 1_000_000, whole => Change(MainMemory, firstKb * 1024, sizeKb * 1024, whole, (_, _) => 0xFF));
    }

    /// <summary>Lifting read protection erases everything that it protected.</summary>
    private Operation ChangeOptions(FlashOptions wanted)
    {
        var unprotects = Options.ReadProtectionLevel > wanted.ReadProtectionLevel;
        var erase = unprotects ? Erase([0, SectorCount - 1]) : null;
        return new(OptionsNs + (erase?.DurationNs ?? 0), whole =>
        {
            erase?.Apply(whole);
            if (whole)
            {
                Options = wanted;
            }
            if (whole && unprotects)
            {
                Chip.Find<BackupSram>().Erase();
            }
        });
    }

    private void Change(IMemory memory, long offset, int count, bool whole, Func<byte, int, int> target)
    {
        var cells = memory.ReadBytes(offset, count);
        var unchanged = whole ? new byte[count] : Chip.Noise.Bytes(count);
        for (var index = 0; index < count; index++)
        {
            cells[index] ^= (byte)((cells[index] ^ target(cells[index], index)) & ~unchanged[index]);
        }
        memory.WriteBytes(offset, cells, 0, count);
    }

    private void Begin(Operation next)
    {
        if (Chip.Mode == PowerMode.Off)
        {
            return;
        }
        operation = next;
        status.Value |= Busy;
        finished.SetAt(NowNs + next.DurationNs);
        if (++operationCount == fatalOperation)
        {
            powerFails.SetAt(NowNs + next.DurationNs / 2);
        }
        // Nothing can be fetched from a busy flash. Code in RAM runs on.
        if (Chip.Cpu.Translator.Pc < MemoryMap.CcmStart)
        {
            Chip.Cpu.Stall(next.DurationNs);
        }
    }

    /// <summary>A write to a busy flash holds the bus until the operation ends.</summary>
    private void WaitUntilIdle()
    {
        if (finished.IsSet && !powerFails.IsSet)
        {
            Chip.Cpu.Stall(finished.DueNs - NowNs);
            Finish();
        }
    }

    private void Finish()
    {
        finished.Cancel();
        operation?.Apply(true);
        operation = null;
        control.Value &= ~StartErase;
        status.Value = status.Value & ~Busy | (control.Has(EndInterrupt) ? EndOfOperation : 0);
        Update();
    }

    /// <summary>The supply failed, or a reset came.</summary>
    internal void CutShort()
    {
        finished.Cancel();
        powerFails.Cancel();
        operation?.Apply(false);
        operation = null;
    }

    private const int SectorCount = 12;
    private const ulong ProgramNs = 16_000;

    /// <summary>Assumed: the option bytes are erased and rewritten like a small sector.</summary>
    private const ulong OptionsNs = 250_000_000;

    private static readonly int[] SectorStartsKb = [0, 16, 32, 48, 64, .. Enumerable.Range(1, 8).Select(index => 128 * index)];

    private readonly Alarm finished, powerFails;
    private Operation? operation;
    private ulong operationCount, fatalOperation;
    private ulong? outageNs;

    /// <summary>Apply's argument says whether the operation ran to its end.</summary>
    private sealed record Operation(ulong DurationNs, Action<bool> Apply);
}
