//! A program that stays alive, and answers each line of its standard input with a line.
//!
//! Pipes can block, so a thread of its own talks to the program, while the cell's thread watches the limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Seek, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Instant;

use genlab_model::cpu;

use crate::group::Group;
use crate::process::{Ending, LONGEST_PAUSE, Limits, last_words};

/// Dropping it kills the program, which ends the thread.
pub(crate) struct Server {
    group: Group,
    /// Each with the most bytes to read in answer.
    questions: Sender<(String, u64)>,
    answers: Receiver<Vec<u8>>,
    stderr: File,
}

impl Server {
    pub(crate) fn start(mut command: Command) -> io::Result<Server> {
        let ((stdin, input), (output, stdout), stderr) = (io::pipe()?, io::pipe()?, tempfile::tempfile()?);
        command.stdin(stdin).stdout(stdout).stderr(stderr.try_clone()?);
        let group = Group::start(command)?;
        let ((questions, asked), (answered, answers)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new().spawn(move || relay(&asked, input, output, &answered))?;
        Ok(Server { group, questions, answers, stderr })
    }

    /// How the question ended, and the end of what the program wrote to standard error meanwhile.
    ///
    /// The CPU time of a process and its children is known only when it ends, so the time by the clock is charged.
    pub(crate) fn ask(&mut self, question: String, limits: Limits) -> io::Result<(Ending, String)> {
        let start = Instant::now();
        // The thread ends only with the program, which the loop then sees.
        let _ = self.questions.send((question, limits.bytes + 1));
        let mut status = None;
        let ending = loop {
            let answer = self.answers.recv_timeout(LONGEST_PAUSE);
            let bytes = self.stderr.metadata()?.len() + answer.as_ref().map_or(0, Vec::len) as u64;
            match (answer, status) {
                _ if bytes > limits.bytes => break Ending::TooMuch,
                (Ok(answer), _) => break Ending::Answered(answer),
                // It is given one more pause after its end, for an answer that was on its way.
                (_, Some(status)) => break Ending::Failed(status),
                _ if start.elapsed() >= limits.time => break Ending::TooSlow,
                (Err(RecvTimeoutError::Disconnected), _) => std::thread::sleep(LONGEST_PAUSE),
                (Err(RecvTimeoutError::Timeout), _) => {}
            }
            status = cpu::apart(|| self.group.poll())?;
        };
        cpu::charge(start.elapsed());
        let words = last_words(&self.stderr)?;
        self.stderr.set_len(0).and_then(|()| self.stderr.rewind())?;
        Ok((ending, words))
    }
}

fn relay(questions: &Receiver<(String, u64)>, mut input: PipeWriter, output: PipeReader, answers: &Sender<Vec<u8>>) {
    let mut output = BufReader::new(output);
    for (question, most) in questions {
        let mut answer = Vec::new();
        let read = input
            .write_all(question.as_bytes())
            .and_then(|()| output.by_ref().take(most).read_until(b'\n', &mut answer));
        // What follows the line spoils this answer, and not the next.
        answer.extend(output.buffer());
        output.consume(output.buffer().len());
        if read.is_err() || answer.is_empty() || answers.send(answer).is_err() {
            return;
        }
    }
}
