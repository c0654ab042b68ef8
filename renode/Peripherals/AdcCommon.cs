using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>What the three ADCs share: their clock divider, the internal channels and one interrupt.</summary>
public sealed class AdcCommon : ChipPeripheral
{
    public AdcCommon(Chip chip) : base(chip, "ADC")
    {
        Define(0x00, "CSR").OnRead(() => adcs[0].Flags | adcs[1].Flags << 8 | adcs[2].Flags << 16, repeatable: true);
        control = Define(0x04, "CCR", 0xC3_EF1F).Unmodelled("MULTI", 0x1F);
    }

    public GPIO IRQ { get; } = new();

    public override long Size => 0x100;

    internal uint Divider => 2 * control.Field(16, 2) + 2;

    internal int CountOn => adcs.Count(adc => adc.IsOn);

    internal void Add(Adc adc) => adcs.Add(adc);

    internal void Update() => IRQ.Set(adcs.Exists(adc => adc.Interrupts));

    internal double InternalVolts(uint channel) => channel switch
    {
        16 when control.Has(SensorOn) => Adc.SensorVolts(Chip.Analog.Read("temperature", 25)),
        17 when control.Has(SensorOn) => Adc.ReferenceVolts,
        18 when control.Has(BatteryOn) => Chip.Analog.BackupVolts / 2,
        _ => 0,
    };

    protected override bool IsOnApb => true;

    private const uint BatteryOn = 1u << 22, SensorOn = 1u << 23;

    private readonly List<Adc> adcs = [];
    private readonly Register control;
}
