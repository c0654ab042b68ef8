using System;
using Antmicro.Renode.Peripherals.I2C;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>
/// TI's INA219 current monitor (datasheet SBOS448, section 8.6). It measures the analog inputs
/// ina219_volts and ina219_amps. Conversions take their time; averaging adds nothing else.
/// </summary>
public sealed class Ina219(Chip chip, double shuntOhms = 0.1) : II2CPeripheral
{
    public void Reset() => Configure(SoftwareReset);

    public void Write(byte[] data)
    {
        pointer = data[0];
        sendsLowByte = false;
        if (data.Length < 3)
        {
            return;
        }
        var value = data[1] << 8 | data[2];
        if (pointer == Configuration)
        {
            Configure(value);
        }
        else if (pointer == Calibration)
        {
            calibration = value & 0xFFFE;
        }
    }

    public byte[] Read(int count = 1)
    {
        latched = sendsLowByte ? latched : ReadRegister();
        sendsLowByte = !sendsLowByte;
        return [(byte)(sendsLowByte ? latched >> 8 : latched)];
    }

    public void FinishTransmission() => sendsLowByte = false;

    private bool MeasuresShunt => (configuration & 1) != 0;

    private bool MeasuresBus => (configuration & 2) != 0;

    private static ulong ConversionNs(int code) => 1000 * (code < 8 ? new ulong[] { 84, 148, 276, 532 }[code & 3] : 532ul << (code & 7));

    private void Configure(int value)
    {
        Convert();
        if ((value & SoftwareReset) != 0)
        {
            (value, calibration, shunt, bus) = (PowerOnConfiguration, 0, 0, 0);
        }
        (configuration, startNs, conversions, isReady) = (value, chip.Cpu.Time.NowNs, 0, false);
    }

    private void Convert()
    {
        var periodNs = (MeasuresShunt ? ConversionNs(configuration >> 3 & 15) : 0) + (MeasuresBus ? ConversionNs(configuration >> 7 & 15) : 0);
        var finished = periodNs == 0 ? 0 : (chip.Cpu.Time.NowNs - startNs) / periodNs;
        finished = (configuration & Continuous) != 0 ? finished : Math.Min(finished, 1);
        if (finished == conversions)
        {
            return;
        }
        (conversions, isReady) = (finished, true);
        // Steps of 10 uV across the shunt, and of 4 mV on the bus.
        var shuntLimit = 4000 << (configuration >> 11 & 3);
        var busLimit = 4000 << (configuration >> 13 & 1);
        var volts = chip.Analog.Read("ina219_volts", chip.Analog.SupplyVolts);
        shunt = MeasuresShunt ? (int)Math.Clamp(Math.Round(chip.Analog.Read("ina219_amps", 0) * shuntOhms / 10e-6), -shuntLimit, shuntLimit) : shunt;
        bus = MeasuresBus ? (int)Math.Clamp(Math.Round(volts / 4e-3), 0, busLimit) : bus;
    }

    private int ReadRegister()
    {
        Convert();
        var current = (long)shunt * calibration / 4096;
        var power = Math.Abs(current) * bus / 5000;
        var overflows = current is < short.MinValue or > short.MaxValue || power > ushort.MaxValue;
        isReady &= pointer != Power;
        return pointer switch
        {
            Configuration => configuration,
            1 => shunt,
            2 => bus << 3 | (isReady ? 2 : 0) | (overflows ? 1 : 0),
            Power => (int)power,
            4 => (int)current,
            Calibration => calibration,
            _ => 0,
        };
    }

    private const byte Configuration = 0, Power = 3, Calibration = 5;
    private const int PowerOnConfiguration = 0x399F, Continuous = 1 << 2, SoftwareReset = 1 << 15;

    private int configuration = PowerOnConfiguration, calibration, shunt, bus, latched;
    private ulong startNs, conversions;
    private byte pointer;
    private bool isReady, sendsLowByte;
}
