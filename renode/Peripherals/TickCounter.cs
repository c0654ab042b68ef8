using System;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>Counts the edges of a clock whose frequency may change, without drift.</summary>
internal sealed class TickCounter(TimedCortexM cpu)
{
    public ulong Ticks => baseTicks + (ulong)((UInt128)(cpu.Time.NowNs - baseNs) * hz / NsPerSecond);

    public void SetFrequency(double newHz)
    {
        baseTicks = Ticks;
        baseNs = cpu.Time.NowNs;
        hz = (ulong)Math.Round(newHz);
    }

    /// <summary>Sets the alarm for when the count reaches a value; null or a stopped clock cancels it.</summary>
    public void Schedule(Alarm alarm, ulong? ticks)
    {
        if (hz == 0 || ticks is not { } target)
        {
            alarm.Cancel();
            return;
        }
        var ahead = (UInt128)(Math.Max(target, baseTicks) - baseTicks);
        var dueNs = UInt128.Min(baseNs + (ahead * NsPerSecond + hz - 1) / hz, long.MaxValue);
        alarm.SetAt(Math.Max((ulong)dueNs, cpu.Time.NowNs));
    }

    private const ulong NsPerSecond = 1_000_000_000;

    private ulong baseTicks, baseNs, hz;
}
