//! The program on a pseudo-terminal, seen through a terminal emulator.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Read as _, Write as _};
use std::num::NonZeroU16;
use std::os::fd::AsFd as _;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};

use super::{Home, PROGRAM, eventually};

/// This is longer than the time for which the console refuses to decide a card that has appeared.
const TIME_TO_READ: Duration = Duration::from_millis(600);
/// This is longer than the gap below which the console takes keys for a paste.
const BETWEEN_KEYS: Duration = Duration::from_millis(60);

/// The console shows this in its top right corner while it waits for one of its threads.
const BUSY_SIGN: char = '⋯';

/// What the program has told the terminal apart from its text.
#[derive(Default)]
pub struct WindowEvents {
    pub bells: usize,
    pub title: String,
    /// The fields of each OSC 9, 99 or 777 sequence.
    pub notifications: Vec<Vec<String>>,
}

impl vt100::Callbacks for WindowEvents {
    fn audible_bell(&mut self, _: &mut vt100::Screen) {
        self.bells += 1;
    }

    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.title = String::from_utf8_lossy(title).into_owned();
    }

    fn unhandled_osc(&mut self, _: &mut vt100::Screen, fields: &[&[u8]]) {
        let as_text = |field: &&[u8]| String::from_utf8_lossy(field).into_owned();
        let fields: Vec<String> = fields.iter().map(as_text).collect();
        if ["9", "99", "777"].contains(&fields[0].as_str()) {
            self.notifications.push(fields);
        }
    }
}

pub struct Pty {
    child: Child,
    master: Option<File>,
    emulator: RefCell<vt100::Parser<WindowEvents>>,
}

impl Home {
    /// Opens the console, and waits until it has read the home.
    pub fn console(&self, columns: u16, rows: u16) -> Pty {
        let console = self.on_terminal(&["tui"], (columns, rows), &[]);
        console.wait_for("q quit");
        console
    }

    /// `size` is columns and rows, and `extra_environment` is added to the usual variables.
    pub fn on_terminal(
        &self,
        arguments: &[&str],
        size: (u16, u16),
        extra_environment: &[(&str, &str)],
    ) -> Pty {
        let (columns, rows) = size;
        let (master, slave) = pty_process::blocking::open().unwrap();
        master
            .resize(pty_process::Size::new(rows, columns))
            .unwrap();
        let command = pty_process::blocking::Command::new(PROGRAM)
            .args(arguments)
            .env_clear()
            .envs(self.environment());
        let child = command
            .envs(extra_environment.iter().copied())
            .current_dir(self.outside(""))
            .spawn(slave)
            .unwrap();
        let cells = |count| NonZeroU16::new(count).unwrap();
        let emulator = vt100::Parser::new_with_callbacks(
            cells(rows),
            cells(columns),
            0,
            WindowEvents::default(),
        );
        Pty {
            child,
            master: Some(master.as_fd().try_clone_to_owned().unwrap().into()),
            emulator: emulator.into(),
        }
    }
}

impl Pty {
    pub fn screen(&self) -> String {
        self.look(|screen, _| {
            screen
                .rows(0, screen.size().1.get())
                .collect::<Vec<_>>()
                .join("\n")
        })
    }

    /// The screen after its next change, or after `patience`.
    pub fn glance(&self, patience: Duration) -> String {
        self.take_output(patience);
        self.screen()
    }

    pub fn look<T>(&self, read: impl FnOnce(&vt100::Screen, &WindowEvents) -> T) -> T {
        self.take_output(Duration::ZERO);
        let emulator = self.emulator.borrow();
        read(emulator.screen(), emulator.callbacks())
    }

    /// The cell in which `text` first starts. Its row must have no wide character before it.
    pub fn cell_at(&self, text: &str) -> vt100::Cell {
        let screen = self.wait_for(text);
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(text))
            .unwrap();
        let column = line[..line.find(text).unwrap()].chars().count();
        self.look(|screen, _| screen.cell(row as u16, column as u16).unwrap().clone())
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, || self.screen().contains(text));
        self.settle(BETWEEN_KEYS)
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut condition: impl FnMut() -> bool) {
        eventually(
            || format!("{what:?} on:\n{}", self.screen()),
            || {
                self.take_output(Duration::ZERO);
                condition().then_some(())
            },
        );
    }

    /// Writes the bytes all at once, which is how a paste or an escape sequence arrives.
    pub fn send(&self, bytes: &str) {
        self.master
            .as_ref()
            .unwrap()
            .write_all(bytes.as_bytes())
            .unwrap();
    }

    /// Sends one key, and returns the screen once the console has dealt with it.
    pub fn press(&self, key: &str) -> String {
        self.send(key);
        self.take_output(TIME_TO_READ);
        self.settle(BETWEEN_KEYS)
    }

    /// Presses a key as a person would, after the screen has been still long enough to be read.
    pub fn decide(&self, key: &str) -> String {
        self.settle(TIME_TO_READ);
        self.press(key)
    }

    /// Waits until nothing has been drawn for `quiet`, and the console is not busy.
    pub fn settle(&self, quiet: Duration) -> String {
        let deadline = Instant::now() + Duration::from_secs(30);
        while self.take_output(quiet) || self.is_busy() {
            assert!(Instant::now() < deadline, "the screen never stood still");
        }
        self.screen()
    }

    fn is_busy(&self) -> bool {
        let screen = self.screen();
        let header = screen.lines().next().unwrap_or_default();
        header.ends_with(BUSY_SIGN)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn is_stopped(&self) -> bool {
        let listed = Command::new("ps")
            .args(["-o", "stat=", "-p", &self.child.id().to_string()])
            .output()
            .unwrap();
        listed.stdout.trim_ascii().starts_with(b"T")
    }

    /// Whether a shell could use the terminal as it is now.
    pub fn is_restored(&self) -> bool {
        let modes = tcgetattr(self.master.as_ref().unwrap())
            .unwrap()
            .local_modes;
        modes.contains(LocalModes::ICANON | LocalModes::ECHO)
            && self.look(|screen, _| {
                let reports_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
                !(screen.alternate_screen()
                    || screen.hide_cursor()
                    || screen.bracketed_paste()
                    || reports_mouse)
            })
    }

    pub fn close(&mut self) {
        self.master = None;
    }

    /// Waits for the program to exit. Returns None if a signal ended it.
    pub fn exit_code(&mut self) -> Option<i32> {
        let ended = eventually(
            || "the program to exit".to_owned(),
            || {
                self.take_output(Duration::ZERO);
                self.child.try_wait().unwrap()
            },
        );
        ended.code()
    }

    /// Feeds the emulator whatever comes within `patience`, and says whether anything did.
    fn take_output(&self, mut patience: Duration) -> bool {
        let Some(mut master) = self.master.as_ref() else {
            return false;
        };
        let mut buffer = [0; 8192];
        let mut has_output = false;
        while poll(
            &mut [PollFd::new(master, PollFlags::IN)],
            Some(&Timespec::try_from(patience).unwrap()),
        ) != Ok(0)
        {
            let Ok(length @ 1..) = master.read(&mut buffer) else {
                break;
            };
            self.emulator.borrow_mut().process(&buffer[..length]);
            has_output = true;
            patience = Duration::ZERO;
        }
        has_output
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        // The program may have exited already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
