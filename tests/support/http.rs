//! Just enough of an HTTP server, on loopback, to stand in for a service.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

pub struct HttpRequest {
    pub path: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl HttpRequest {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }
}

/// Returns its address. Each request gets a thread, and is answered with a status and a body.
pub fn serve(answer: impl Fn(HttpRequest) -> (u16, String) + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || {
                // A client may be killed at any point.
                let (status, body) = answer(read(&stream)?);
                let head = format!(
                    "HTTP/1.1 {status} Fake\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                    body.len()
                );
                stream.write_all((head + &body).as_bytes()).ok()
            });
        }
    });
    address
}

fn read(stream: &TcpStream) -> Option<HttpRequest> {
    let mut reader = BufReader::new(stream);
    let line = |reader: &mut BufReader<&TcpStream>| reader.lines().next()?.ok();
    let path = line(&mut reader)?.split(' ').nth(1)?.to_owned();
    let mut request = HttpRequest {
        path,
        headers: Vec::new(),
        body: String::new(),
    };
    while let Some((name, value)) = line(&mut reader)?.split_once(':') {
        request
            .headers
            .push((name.to_lowercase(), value.trim().to_owned()));
    }
    let mut body = Vec::new();
    let mut take = |reader: &mut BufReader<&TcpStream>, length: u64| {
        reader
            .take(length)
            .read_to_end(&mut body)
            .ok()
            .filter(|read| *read as u64 == length)
    };
    if request.header("transfer-encoding").is_some() {
        while let length @ 1.. = u64::from_str_radix(&line(&mut reader)?, 16).ok()? {
            take(&mut reader, length)?;
            line(&mut reader)?;
        }
        line(&mut reader)?;
    } else {
        take(
            &mut reader,
            request
                .header("content-length")
                .map_or(Some(0), |length| length.parse().ok())?,
        )?;
    }
    Some(HttpRequest {
        body: String::from_utf8(body).unwrap(),
        ..request
    })
}
