using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>Voltages and the temperature, by name, as samples joined by straight lines.</summary>
internal sealed class AnalogInputs(TimedCortexM cpu)
{
    public double SupplyVolts => Read("vdd", 3.3);

    /// <summary>VBAT is tied to the supply unless the host gives it a voltage of its own.</summary>
    public double BackupVolts => Read("vbat", SupplyVolts);

    public bool HasBackupBattery => Read("vbat", 0) >= 1.65;

    /// <summary>Takes samples as [time in nanoseconds, value], in order of time.</summary>
    public void Set(string name, JsonArray samples) =>
        inputs[name] = ([.. samples.Select(sample => (ulong)sample![0]!)], [.. samples.Select(sample => (double)sample![1]!)]);

    public double Read(string name, double fallback)
    {
        if (!inputs.TryGetValue(name, out var input))
        {
            return fallback;
        }
        var (timesNs, values) = input;
        var nowNs = cpu.Time.NowNs;
        var found = Array.BinarySearch(timesNs, nowNs);
        var next = found >= 0 ? found : ~found;
        if (next == 0 || next == timesNs.Length)
        {
            return next == 0 ? values[0] : values[^1];
        }
        var share = (double)(nowNs - timesNs[next - 1]) / (timesNs[next] - timesNs[next - 1]);
        return values[next - 1] + share * (values[next] - values[next - 1]);
    }

    private readonly Dictionary<string, (ulong[] TimesNs, double[] Values)> inputs = [];
}
