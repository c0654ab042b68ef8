using System;
using System.Runtime.InteropServices;
using Antmicro.Renode.Exceptions;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// The native cycle model of timing/, attached to one translator. See timing/model.h and
/// timing/tlib/attach.h for what each call means.
/// </summary>
public sealed unsafe class CycleModel : IDisposable
{
    public CycleModel(Translator translator)
    {
        var missing = IntPtr.Zero;
        attachment = timing_attach(translator.Handle, &CoreCallbacks.Access, &CoreCallbacks.Handle, &missing);
        if (attachment == IntPtr.Zero)
        {
            throw new ConstructionException($"pqrig needs Renode 1.16.1: this translator has no {Marshal.PtrToStringUTF8(missing)}");
        }
        counters = timing_model_of(attachment);
        notes = timing_bus_notes(attachment);
    }

    public void Dispose() => timing_detach(attachment);

    public IntPtr Attachment => attachment;

    public void BeginRun() => timing_begin_run(attachment);

    public void LowerDeadline(ulong cycles) => counters->Deadline = Math.Min(counters->Deadline, cycles);

    public void Settle() => timing_settle(counters);

    public void AbandonBlock() => timing_abandon_block(counters);

    public void Idle(ulong cycles) => timing_idle(counters, cycles);

    public void Stall(ulong cycles) => timing_stall(counters, cycles);

    public void NoteDma(uint address) => timing_note_dma(counters, address);

    public void Wake() => timing_wake(counters);

    public void NoteInterrupt(ulong cycle) => timing_note_interrupt(counters, cycle);

    public void Reset() => timing_reset(counters);

    public void EnterException(uint number, uint vectorAddress, FloatingPointStacking stacking)
    {
        timing_enter_exception(counters, number, vectorAddress, stacking);
    }

    public void ReturnFromException(bool extendedFrame) => timing_return_from_exception(counters, extendedFrame ? 1 : 0);

    public void SetDeadline(ulong cycles) => counters->Deadline = cycles;

    public void SetNextAlarm(ulong cycle) => notes->NextAlarmCycle = cycle;

    /// <summary>An access that makes others, as by starting DMA, marks itself last.</summary>
    public void MarkRepeatable(bool isRepeatable = true) => (notes->IsRepeatable, notes->Forecast.Direction) = (isRepeatable, 0);

    public void MarkCounting(Forecast forecast) => (notes->IsRepeatable, notes->Forecast) = (true, forecast);

    public void AllowSkipping(bool isAllowed) => timing_allow_skipping(attachment, isAllowed ? 1 : 0);

    public ulong SkippedCycles => timing_skipped_cycles(attachment);

    public void CountCoverage() => timing_count_coverage(counters);

    public byte[] ReadCoverage()
    {
        var records = new byte[timing_read_coverage(counters, null) * 3 * sizeof(ulong)];
        fixed (byte* first = records)
        {
            timing_read_coverage(counters, first);
        }
        return records;
    }

    /// <summary>The flags must be pinned.</summary>
    public void WatchFlash(byte[] flags) => timing_watch_flash(counters, Marshal.UnsafeAddrOfPinnedArrayElement(flags, 0), (uint)flags.Length);

    public BusRead[] RecentReads() => new Span<BusRead>(&notes->FirstRecentRead, RecentReadCount).ToArray();

    public void Configure(string setting, uint value)
    {
        if (timing_configure(counters, setting, value) == 0)
        {
            throw new RecoverableException($"the cycle model has no setting '{setting}'");
        }
    }

    public uint ReadCounter(int index) => timing_read_counter(counters, index);

    /// <summary>See timing/ledger.h.</summary>
    public ReadOnlySpan<byte> ReadLedger()
    {
        uint count;
        var lines = timing_ledger(counters, &count);
        return new(lines, (int)count * LedgerLineBytes);
    }

    public IntPtr Handle => (IntPtr)counters;

    public ulong Cycles => counters->Cycles;

    public ulong Instructions => counters->Instructions;

    public IntPtr Core => timing_core_of(attachment);

    public ulong Deadline => counters->Deadline;

    public bool IsCounting => notes->Forecast.Direction != 0;

    public ulong SpinLastsUntil => timing_spin_lasts_until(attachment);

    /// <summary>See timing/spin/turn.h.</summary>
    public record struct Forecast(ulong NextTickCycle, double CyclesPerTick, uint Room, int Direction, bool IsExact);

    public record struct BusRead(ulong Cycles, uint Address);

    public enum FloatingPointStacking
    {
        None,
        Lazy,
        Immediate,
    }

    // The runtime looks for the library beside this assembly.
    internal const string Library = "pqrig_timing";

    [DllImport(Library)]
    private static extern IntPtr timing_attach(IntPtr translator,
        delegate* unmanaged<uint, uint, uint, int, uint> access, delegate* unmanaged<Processor.Event, uint, uint, int> handle, IntPtr* missing);
    [DllImport(Library)] private static extern void timing_detach(IntPtr attachment);
    [DllImport(Library)] private static extern Counters* timing_model_of(IntPtr attachment);
    [DllImport(Library)] private static extern void timing_begin_run(IntPtr attachment);
    [DllImport(Library)] private static extern void timing_allow_skipping(IntPtr attachment, int isAllowed);
    [DllImport(Library)] private static extern ulong timing_spin_lasts_until(IntPtr attachment);
    [DllImport(Library)] private static extern ulong timing_skipped_cycles(IntPtr attachment);
    [DllImport(Library)] private static extern IntPtr timing_core_of(IntPtr attachment);
    [DllImport(Library)] private static extern Notes* timing_bus_notes(IntPtr attachment);
    [DllImport(Library)] private static extern void timing_count_coverage(Counters* model);
    [DllImport(Library)] private static extern uint timing_read_coverage(Counters* model, byte* records);
    [DllImport(Library)] private static extern void timing_watch_flash(Counters* model, IntPtr flags, uint wordCount);
    [DllImport(Library)] private static extern void timing_settle(Counters* model);
    [DllImport(Library)] private static extern void timing_abandon_block(Counters* model);
    [DllImport(Library)] private static extern void timing_idle(Counters* model, ulong cycles);
    [DllImport(Library)] private static extern void timing_stall(Counters* model, ulong cycles);
    [DllImport(Library), SuppressGCTransition] private static extern void timing_note_dma(Counters* model, uint address);
    [DllImport(Library)] private static extern void timing_wake(Counters* model);
    [DllImport(Library)] private static extern void timing_note_interrupt(Counters* model, ulong cycle);
    [DllImport(Library)] private static extern void timing_reset(Counters* model);
    [DllImport(Library)] private static extern void timing_enter_exception(Counters* model, uint number, uint vectorAddress, FloatingPointStacking stacking);
    [DllImport(Library)] private static extern void timing_return_from_exception(Counters* model, int extendedFrame);
    [DllImport(Library)] private static extern int timing_configure(Counters* model, string setting, uint value);
    [DllImport(Library)] private static extern uint timing_read_counter(Counters* model, int counter);
    [DllImport(Library)] private static extern byte* timing_ledger(Counters* model, uint* count);

    private const int LedgerLineBytes = 24;
    private const int RecentReadCount = 32;

    private readonly IntPtr attachment;
    private readonly Counters* counters;
    private readonly Notes* notes;

    [StructLayout(LayoutKind.Sequential)]
    private struct Notes
    {
        public ulong NextAlarmCycle;
        public bool IsRepeatable;
        public Forecast Forecast;
        public BusRead FirstRecentRead;
    }

    // The first fields of struct timing_model.
    [StructLayout(LayoutKind.Sequential)]
    private struct Counters
    {
        public ulong Cycles;
        public ulong Instructions;
        public ulong Deadline;
    }
}
