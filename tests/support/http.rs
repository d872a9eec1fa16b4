//! Just enough of an HTTP server, on loopback, to stand in for a service.

use std::io::{BufRead, BufReader, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

pub struct HttpRequest {
    pub path: String,
    /// Names and values. The names are in lower case.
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

/// Starts a server and returns its URL. `answer` gives the status and the body for each request,
/// on a thread of its own.
pub fn serve(answer: impl Fn(HttpRequest) -> (u16, String) + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let answer = Arc::new(answer);
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || {
                // A client may be killed at any point.
                let (status, body) = answer(read_request(&stream)?);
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

/// Returns `None` if the client went away before the request was complete.
fn read_request(stream: &TcpStream) -> Option<HttpRequest> {
    let mut reader = BufReader::new(stream);
    let request_line = read_line(&mut reader)?;
    let mut request = HttpRequest {
        path: request_line.split(' ').nth(1)?.to_owned(),
        headers: Vec::new(),
        body: String::new(),
    };
    while let Some((name, value)) = read_line(&mut reader)?.split_once(':') {
        let header = (name.to_lowercase(), value.trim().to_owned());
        request.headers.push(header);
    }
    let body = if request.header("transfer-encoding").is_some() {
        read_chunks(&mut reader)?
    } else {
        let length = request.header("content-length").unwrap_or("0");
        read_bytes(&mut reader, length.parse().ok()?)?
    };
    request.body = String::from_utf8(body).unwrap();
    Some(request)
}

fn read_chunks(reader: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let length = usize::from_str_radix(&read_line(reader)?, 16).ok()?;
        body.extend(read_bytes(reader, length)?);
        // Every chunk ends with a line break, the empty last one too.
        read_line(reader)?;
        if length == 0 {
            return Some(body);
        }
    }
}

fn read_line(reader: &mut impl BufRead) -> Option<String> {
    reader.lines().next()?.ok()
}

fn read_bytes(reader: &mut impl BufRead, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).ok()?;
    Some(bytes)
}
