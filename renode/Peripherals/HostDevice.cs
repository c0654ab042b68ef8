using System;
using System.Linq;
using System.Text.Json.Nodes;
using Antmicro.Renode.Peripherals.I2C;
using Antmicro.Renode.Peripherals.SPI;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>An I2C or SPI device whose behaviour is a Python object in the testbed. Time stands still while it answers.</summary>
public sealed class HostDevice(Chip chip, int number) : II2CPeripheral, ISPIPeripheral
{
    public void Reset() { }

    public void Write(byte[] data) => Ask("write", data);

    public byte[] Read(int count = 1) => [.. Enumerable.Range(0, count).Select(_ => (byte?)Ask("read") ?? 0xFF)];

    public byte Transmit(byte data) => (byte?)Ask("exchange", [data]) ?? 0xFF;

    public void FinishTransmission() => Ask("finish");

    internal bool Acknowledges => (bool?)Ask("acknowledges") ?? false;

    private JsonNode? Ask(string method, byte[]? data = null)
    {
        var answer = Link.Ask(new JsonObject
        {
            ["device"] = number,
            ["method"] = method,
            ["now_ns"] = chip.Cpu.Time.NowNs,
            ["data"] = Convert.ToHexString(data ?? []),
        });
        if (answer is null)
        {
            // The device's code failed, which ends the step.
            chip.Cpu.Report.NeedsAnswerNow();
        }
        return answer;
    }
}
