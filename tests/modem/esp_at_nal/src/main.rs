//! Drives a modem with esp-at-nal: restarts it, joins, and has two sockets echo data.
//! Usage: esp-at-nal-client SERIAL_LINE ADDRESS:PORT

use atat::blocking::Client;
use atat::{AtatIngress, Config, DefaultDigester, Ingress, ResponseSlot, UrcChannel};
use embedded_nal::TcpClientStack;
use esp_at_nal::urc::URCMessages;
use esp_at_nal::wifi::{Adapter, WifiAdapter};
use fugit::{TimerDurationU32, TimerInstantU32};
use std::convert::Infallible;
use std::fs::File;
use std::io::{Error, Read, Write};
use std::time::{Duration, Instant};

const TICK_HZ: u32 = 1000;
const SEND_BYTES: usize = 1024;
const RECEIVE_BYTES: usize = SEND_BYTES;
const BUFFER_BYTES: usize = 4096;
const QUEUED_MESSAGES: usize = 32;
const PAYLOAD_BYTES: usize = 2420;

type Message = URCMessages<RECEIVE_BYTES>;

static RESPONSES: ResponseSlot<BUFFER_BYTES> = ResponseSlot::new();
static MESSAGES: UrcChannel<Message, QUEUED_MESSAGES, 1> = UrcChannel::new();

struct Line(File);

impl embedded_io::ErrorType for Line {
    type Error = Error;
}

impl embedded_io::Write for Line {
    fn write(&mut self, data: &[u8]) -> Result<usize, Error> {
        self.0.write(data)
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

struct Timer {
    origin: Instant,
    deadline: Instant,
}

impl fugit_timer::Timer<TICK_HZ> for Timer {
    type Error = Infallible;

    fn now(&mut self) -> TimerInstantU32<TICK_HZ> {
        TimerInstantU32::from_ticks(self.origin.elapsed().as_millis() as u32)
    }

    fn start(&mut self, duration: TimerDurationU32<TICK_HZ>) -> Result<(), Infallible> {
        self.deadline = Instant::now() + Duration::from_millis(duration.to_millis().into());
        Ok(())
    }

    fn cancel(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn wait(&mut self) -> nb::Result<(), Infallible> {
        if Instant::now() < self.deadline {
            return Err(nb::Error::WouldBlock);
        }
        Ok(())
    }
}

/// Does the work of a receive interrupt.
fn receive_forever(mut line: File) {
    let mut buffer = [0; BUFFER_BYTES];
    let digester = DefaultDigester::<Message>::new();
    let mut ingress = Ingress::new(digester, &mut buffer, &RESPONSES, &MESSAGES);
    let mut byte = [0];
    while line.read_exact(&mut byte).is_ok() {
        ingress.try_write(&byte).expect("a full message queue");
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let line = File::options().read(true).write(true).open(&arguments[1]).unwrap();
    let server = arguments[2].parse().unwrap();
    let messages = MESSAGES.subscribe().unwrap();
    let input = line.try_clone().unwrap();
    std::thread::spawn(move || receive_forever(input));

    let mut buffer = [0; BUFFER_BYTES];
    let client = Client::new(Line(line), &RESPONSES, &mut buffer, Config::new());
    let timer = Timer { origin: Instant::now(), deadline: Instant::now() };
    let mut modem: Adapter<_, _, TICK_HZ, SEND_BYTES, RECEIVE_BYTES, QUEUED_MESSAGES> =
        Adapter::new(client, messages, timer);

    // This consumes the power-up "ready", which restart() would take for its own.
    modem.set_auto_connect(false).unwrap();
    assert!(!modem.get_join_status().connected);
    modem.restart().unwrap();
    let state = modem.join("lab", "secret").unwrap();
    assert!(state.connected && state.ip_assigned);
    println!("joined as {}", modem.get_address().unwrap().ipv4.unwrap());

    let mut sockets = [modem.socket().unwrap(), modem.socket().unwrap()];
    for socket in &mut sockets {
        nb::block!(modem.connect(socket, server)).unwrap();
    }
    for (index, mut socket) in sockets.into_iter().enumerate() {
        let sent: Vec<u8> = (index..index + PAYLOAD_BYTES).map(|value| value as u8).collect();
        let mut echoed = vec![0; PAYLOAD_BYTES];
        let mut size = 0;
        // Each read empties the modem. After a partial one, the driver may take the next +IPD
        // first, subtract the read from that, and wait for ever.
        for chunk in sent.chunks(SEND_BYTES) {
            nb::block!(modem.send(&mut socket, chunk)).unwrap();
            size += nb::block!(modem.receive(&mut socket, &mut echoed[size..])).unwrap();
        }
        assert_eq!(echoed, sent);
        modem.close(socket).unwrap();
        println!("socket {index} echoed {size} bytes");
    }
}
