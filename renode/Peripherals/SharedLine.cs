using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>An interrupt that several sources share: it is high while any of them is.</summary>
internal sealed class SharedLine(IGPIOReceiver nvic, int interrupt) : IGPIOReceiver
{
    public void Add(IGPIO source) => source.Connect(this, sourceCount++);

    public void OnGPIO(int number, bool value)
    {
        high = value ? high | 1 << number : high & ~(1 << number);
        nvic.OnGPIO(interrupt, high != 0);
    }

    public void Reset() { }

    private int sourceCount, high;
}
