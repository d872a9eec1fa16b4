//! Tells waiting calls that the client has gone. rmcp lets them run on for a while after the end of input.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;

pub struct Watched<R> {
    reader: R,
    ended: watch::Sender<bool>,
}

pub fn watched<R>(reader: R) -> (Watched<R>, watch::Receiver<bool>) {
    let (ended, receiver) = watch::channel(false);
    (Watched { reader, ended }, receiver)
}

impl<R: AsyncRead + Unpin> AsyncRead for Watched<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.reader).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.ended.send_replace(true);
        }
        Poll::Ready(read)
    }
}
