/* client.h on Paho Embedded-C. Its client cannot resend or ping on demand, so those packets come
 * from its serializer. */
#include "client.h"

#include "MQTTClient.h"

const char client_name[] = "paho";
const bool client_waits = true;

static MQTTClient client;
static Network network;
static unsigned char outgoing[MAX_PACKET_BYTES], incoming[MAX_PACKET_BYTES];
static void (*deliver_message)(const struct client_message *message);

static void handle(MessageData *data)
{
    MQTTLenString topic = data->topicName->lenstring;
    deliver_message(&(struct client_message){
        .topic = {(const uint8_t *)topic.data, (size_t)topic.len},
        .payload = {data->message->payload, data->message->payloadlen},
        .qos = (uint8_t)data->message->qos,
        .packet_id = data->message->id,
        .is_duplicate = data->message->dup,
    });
}

static void send(int length)
{
    if (length > 0)
        packets_send(outgoing, (size_t)length);
    else
        packets_break();
}

/* Paho gives a connection up at the first timeout. Here that is for the session to decide. */
static void use_packet_id(uint16_t packet_id)
{
    client.isconnected = 1;
    client.next_packetid = packet_id - 1u;
}

void client_connect(const struct client_login *login,
                    void (*deliver)(const struct client_message *message))
{
    deliver_message = deliver;
    paho_port_open(&network);
    MQTTClientInit(&client, &network, login->timeout_ms, outgoing, sizeof outgoing, incoming,
                   sizeof incoming);
    client.defaultMessageHandler = handle;
    MQTTPacket_connectData options = MQTTPacket_connectData_initializer;
    options.MQTTVersion = 4;
    options.clientID.cstring = (char *)login->client_id;
    options.username.cstring = *login->username ? (char *)login->username : NULL;
    options.password.cstring = *login->password ? (char *)login->password : NULL;
    options.cleansession = login->clean_session;
    options.keepAliveInterval = login->keep_alive_s;
    MQTTConnect(&client, &options);
    /* The session pings, because it knows when the modem is awake. */
    client.keepAliveInterval = 0;
}

void client_subscribe(const char *filter, uint8_t qos, uint16_t packet_id)
{
    use_packet_id(packet_id);
    MQTTSubscribe(&client, filter, (enum QoS)qos, handle);
    MQTTSetMessageHandler(&client, filter, NULL);
}

void client_publish(const struct client_message *message)
{
    char name[MAX_TOPIC_BYTES + 1];
    *store_span((uint8_t *)name, message->topic) = '\0';
    MQTTMessage publication = {
        .qos = (enum QoS)message->qos,
        .payload = (void *)message->payload.bytes,
        .payloadlen = message->payload.length,
    };
    if (message->is_duplicate) {
        send(MQTTSerialize_publish(outgoing, sizeof outgoing, 1, message->qos, 0,
                                   message->packet_id, (MQTTString){.cstring = name},
                                   publication.payload, (int)publication.payloadlen));
    } else {
        use_packet_id(message->packet_id);
        if (MQTTPublish(&client, name, &publication) != SUCCESS && message->qos == 0)
            packets_break();
    }
}

void client_release(uint16_t packet_id)
{
    send(MQTTSerialize_pubrel(outgoing, sizeof outgoing, 0, packet_id));
}

void client_ping(void)
{
    send(MQTTSerialize_pingreq(outgoing, sizeof outgoing));
}

void client_disconnect(void)
{
    MQTTDisconnect(&client);
}

void client_serve(uint64_t deadline_ms)
{
    if (paho_port_await_packet(deadline_ms) && MQTTYield(&client, 0) != SUCCESS)
        packets_break();
}
