using System.Text.Json.Nodes;

namespace Antmicro.Renode.Peripherals.Pqrig
{
    // A peripheral that the testbed can call between steps, by its name in the platform file.
    public interface ILinkTarget : IPeripheral
    {
        JsonNode Handle(string command, JsonObject arguments);
    }
}
