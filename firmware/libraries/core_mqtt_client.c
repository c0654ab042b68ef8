/* client.h on coreMQTT's serializer. Its managed API keeps the state of QoS 2 where a reset would
 * lose it, and polls. */
#include "client.h"

#include "core_mqtt_serializer.h"

const char client_name[] = "coremqtt";
const bool client_waits = false;

/* A PUBLISH goes out in one piece: each AT+CIPSEND costs a round trip to the modem. */
static uint8_t bytes[MAX_PACKET_BYTES];
static const MQTTFixedBuffer_t buffer = {bytes, sizeof bytes};
static void (*deliver_message)(const struct client_message *message);

static void send(MQTTStatus_t serialized, size_t length)
{
    if (serialized == MQTTSuccess)
        packets_send(bytes, length);
    else
        packets_break();
}

static void send_ack(uint8_t type, uint16_t packet_id)
{
    send(MQTT_SerializeAck(&buffer, type, packet_id), MQTT_PUBLISH_ACK_PACKET_SIZE);
}

void client_connect(const struct client_login *login,
                    void (*deliver)(const struct client_message *message))
{
    deliver_message = deliver;
    MQTTConnectInfo_t info = {
        .cleanSession = login->clean_session,
        .keepAliveSeconds = login->keep_alive_s,
        .pClientIdentifier = login->client_id,
        .clientIdentifierLength = (uint16_t)strlen(login->client_id),
        .pUserName = *login->username ? login->username : NULL,
        .userNameLength = (uint16_t)strlen(login->username),
        .pPassword = *login->password ? login->password : NULL,
        .passwordLength = (uint16_t)strlen(login->password),
    };
    size_t remaining = 0, length = 0;
    MQTT_GetConnectPacketSize(&info, NULL, &remaining, &length);
    send(MQTT_SerializeConnect(&info, NULL, remaining, &buffer), length);
}

void client_subscribe(const char *filter, uint8_t qos, uint16_t packet_id)
{
    MQTTSubscribeInfo_t info = {(MQTTQoS_t)qos, filter, (uint16_t)strlen(filter)};
    size_t remaining = 0, length = 0;
    MQTT_GetSubscribePacketSize(&info, 1, &remaining, &length);
    send(MQTT_SerializeSubscribe(&info, 1, packet_id, remaining, &buffer), length);
}

void client_publish(const struct client_message *message)
{
    MQTTPublishInfo_t info = {
        .qos = (MQTTQoS_t)message->qos,
        .dup = message->is_duplicate,
        .pTopicName = (const char *)message->topic.bytes,
        .topicNameLength = (uint16_t)message->topic.length,
        .pPayload = message->payload.bytes,
        .payloadLength = message->payload.length,
    };
    size_t remaining = 0, length = 0;
    MQTT_GetPublishPacketSize(&info, &remaining, &length);
    send(MQTT_SerializePublish(&info, message->packet_id, remaining, &buffer), length);
}

void client_release(uint16_t packet_id)
{
    send_ack(MQTT_PACKET_TYPE_PUBREL, packet_id);
}

void client_ping(void)
{
    size_t length = 0;
    MQTT_GetPingreqPacketSize(&length);
    send(MQTT_SerializePingreq(&buffer), length);
}

void client_disconnect(void)
{
    size_t length = 0;
    MQTT_GetDisconnectPacketSize(&length);
    send(MQTT_SerializeDisconnect(&buffer), length);
}

static void serve_publish(const MQTTPacketInfo_t *packet)
{
    MQTTPublishInfo_t info;
    uint16_t packet_id = 0;
    if (MQTT_DeserializePublish(packet, &packet_id, &info) != MQTTSuccess) {
        packets_break();
        return;
    }
    deliver_message(&(struct client_message){
        .topic = {(const uint8_t *)info.pTopicName, info.topicNameLength},
        .payload = {info.pPayload, info.payloadLength},
        .qos = (uint8_t)info.qos,
        .packet_id = packet_id,
        .is_duplicate = info.dup,
    });
    if (info.qos != MQTTQoS0)
        send_ack(info.qos == MQTTQoS1 ? MQTT_PACKET_TYPE_PUBACK : MQTT_PACKET_TYPE_PUBREC,
                 packet_id);
}

void client_serve(uint64_t deadline_ms)
{
    struct packet packet;
    if (!packets_receive(&packet, deadline_ms))
        return;
    if (packet.type == PACKET_PUBLISH)
        serve_publish(&(MQTTPacketInfo_t){packet.whole.bytes[0], (uint8_t *)packet.body.bytes,
                                          packet.body.length});
    else if (packet.type == PACKET_PUBREC)
        send_ack(MQTT_PACKET_TYPE_PUBREL, load16(packet.body.bytes));
    else if (packet.type == PACKET_PUBREL)
        send_ack(MQTT_PACKET_TYPE_PUBCOMP, load16(packet.body.bytes));
}
