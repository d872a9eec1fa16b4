//! Access to the operating system: files, the home folder, the editor and signals.

pub mod desktop;
pub mod disk;
pub mod editor;
pub mod home;
pub mod lines;
pub mod platform;
pub mod stop;
pub mod tmux;
pub mod watch;
