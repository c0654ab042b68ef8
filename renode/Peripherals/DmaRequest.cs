using System;

namespace Antmicro.Renode.Peripherals.Pqrig;

/// <summary>A peripheral's request line. It stays active until the peripheral has been served.</summary>
internal sealed class DmaRequest
{
    public event Action? Raised;

    /// <summary>A stream moved an item; the argument is the number left.</summary>
    public event Action<uint>? Served;

    public bool IsActive { get; private set; }

    public void Set(bool active)
    {
        var rises = active && !IsActive;
        IsActive = active;
        if (rises)
        {
            Raised?.Invoke();
        }
    }

    public void Acknowledge(uint itemsLeft) => Served?.Invoke(itemsLeft);
}
