//! A program with its limits and parameters, and what each way of ending means for a cell.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;
use std::{fs, io};

use genlab_model::exchange::{read_parameters, with_settings};
use genlab_model::strategy::{AllocationError, Parameter, Setting, Settings, Strategy};

use crate::command::CommandLine;
use crate::process::{self, Ending, Limits};
use crate::server::Server;

const MIB: u64 = 1 << 20;

/// The processes of one program that wait for a question.
type Idle = Mutex<Vec<Server>>;

pub(crate) struct Program {
    command: CommandLine,
    limits: Limits,
    /// The values of the parameters that it declares.
    settings: Vec<(&'static str, Setting)>,
    /// Under `keep-alive`.
    idle: Option<Arc<Idle>>,
}

pub(crate) fn strategy(summary: &'static str) -> Strategy<Program> {
    let parameters = vec![
        Parameter::text("command", "The program and its arguments, quoted as in a shell; a comma is %2C", ""),
        Parameter::real("time-limit", "Seconds by the clock for one problem", 60.0, 0.01..=1e6).untuned(),
        Parameter::integer("output-limit", "MiB of answer and standard error together", 64, 1..=4096).untuned(),
        Parameter::switch("keep-alive", "One process answers many problems, a line for a line", false).untuned(),
        Parameter::text("parameters", "A JSON file that declares further parameters, which the program is given", ""),
    ];
    // The trials of a search differ only in what they ask, so they share processes while any of them lives.
    let running: Mutex<HashMap<String, Weak<Idle>>> = Mutex::default();
    let load = move |settings: &Settings| {
        let command = CommandLine::find(settings.text("command"))?;
        let fingerprint = command.fingerprint()?;
        let idle = settings.switch("keep-alive").then(|| {
            let mut running = lock(&running);
            let known = running.entry(format!("{} {fingerprint}", settings.text("command"))).or_default();
            let idle: Arc<Idle> = known.upgrade().unwrap_or_default();
            *known = Arc::downgrade(&idle);
            idle
        });
        let limits = Limits {
            time: Duration::from_secs_f64(settings.real("time-limit")),
            bytes: settings.integer("output-limit") as u64 * MIB,
        };
        let file = Some(settings.text("parameters")).filter(|file| !file.is_empty());
        let declared = file.map(declared_in).transpose()?.unwrap_or_default();
        let own = settings.iter().filter(|(parameter, _)| declared.iter().any(|it| it.name == parameter.name));
        let settings = own.map(|(parameter, setting)| (parameter.name, setting.clone())).collect();
        Ok((Box::new(Program { command, limits, settings, idle }), fingerprint))
    };
    Strategy::loading("external", summary, parameters, load).declaring("parameters", declared_in).opaque()
}

fn declared_in(file: &str) -> Result<Vec<Parameter>, String> {
    let json = fs::read(file).map_err(|cause| format!("cannot read {file}: {cause}"))?;
    read_parameters(&json).map_err(|error| format!("{file} declares no parameters: {error}"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no work is done under the lock")
}

impl Program {
    /// What `read` makes of the program's answer. An error ends with the last words of its standard error.
    pub(crate) fn ask<T>(
        &self,
        question: String,
        read: impl FnOnce(&[u8]) -> Result<T, AllocationError>,
    ) -> Result<T, AllocationError> {
        use AllocationError::{Failed, Limit, NoAllocation, Wrong};
        let question = if self.settings.is_empty() { question } else { with_settings(&question, &self.settings) };
        let (ending, stderr, server) =
            self.run(question).map_err(|cause| Failed(format!("cannot run the program: {cause}")))?;
        if let Some(file) = self.command.edited() {
            return Err(Failed(format!("{} was changed during the run; run again", file.display())));
        }
        let hint =
            if server.is_some() { "; under keep-alive it must answer each line with one, and flush" } else { "" };
        let outcome = match ending {
            Ending::Answered(answer) if answer.is_empty() => Err(Wrong(format!("the program wrote no answer{hint}"))),
            Ending::Answered(answer) => read(&answer),
            Ending::Failed(status) => Err(Failed(format!("the program ended with {status}{hint}"))),
            Ending::TooSlow => {
                Err(Limit(format!("the program passed time-limit={}{hint}", self.limits.time.as_secs_f64())))
            }
            Ending::TooMuch => Err(Limit(format!("the program passed output-limit={}", self.limits.bytes / MIB))),
        };
        // After any other failure it may be out of step, so the next question gets a new process.
        if let (Some(idle), Ok(_) | Err(NoAllocation(_))) = (&self.idle, &outcome) {
            lock(idle).extend(server);
        }
        let told = |fault: String| {
            let tail = if stderr.is_empty() { String::new() } else { format!("; its standard error ends: {stderr}") };
            (fault + &tail).replace(|each: char| each.is_control() && each != '\n', " ")
        };
        outcome.map_err(|error| match error {
            NoAllocation(fault) => NoAllocation(told(fault)),
            Limit(fault) => Limit(told(fault)),
            Wrong(fault) => Wrong(told(fault)),
            other => Failed(told(other.to_string())),
        })
    }

    fn run(&self, question: String) -> io::Result<(Ending, String, Option<Server>)> {
        let Some(idle) = &self.idle else {
            let (ending, stderr) = process::run(self.command.to_command(), &question, self.limits)?;
            return Ok((ending, stderr, None));
        };
        let waiting = lock(idle).pop();
        let mut server = waiting.map_or_else(|| Server::start(self.command.to_command()), Ok)?;
        let (ending, stderr) = server.ask(question, self.limits)?;
        Ok((ending, stderr, Some(server)))
    }
}
