//! Gathers notes into batches, and has a second thread work through one while the guest makes the next.

use std::sync::mpsc::{Receiver, Sender, channel};

use isasim_traces::Error;

use super::scribe::{Batch, Note, Scribe};

/// How many words' worth of notes make a batch: about a millisecond's work.
const FULL: usize = 1 << 17;
/// What a note counts as, beside its words.
const NOTE_WEIGHT: usize = 32;

/// The scribe goes to the worker with a batch, and comes back with it empty.
type Job = (Box<Scribe>, Batch);

/// The thread ends when this is dropped.
struct Worker {
    jobs: Sender<Job>,
    done: Receiver<(Job, Result<(), Error>)>,
}

impl Worker {
    fn start() -> Option<Self> {
        let ((jobs, waiting), (finished, done)) = (channel::<Job>(), channel());
        let work = move || {
            isasim_linux::block_host_signals();
            for (mut scribe, mut batch) in waiting {
                let result = scribe.take(&mut batch);
                // Nobody waits for the last batch of a trace that is dropped.
                let _ = finished.send(((scribe, batch), result));
            }
        };
        std::thread::Builder::new().name("trace".into()).spawn(work).ok().map(|_| Self { jobs, done })
    }
}

pub(super) struct Relay {
    batch: Batch,
    weight: usize,
    /// The scribe and the other batch, unless the worker has them.
    idle: Option<Job>,
    /// Started for the first full batch, if the host allows.
    worker: Option<Worker>,
}

impl Relay {
    pub fn new(scribe: Scribe) -> Self {
        Self { batch: Batch::default(), weight: 0, idle: Some((Box::new(scribe), Batch::default())), worker: None }
    }

    /// Adds a note that holds about `words` words.
    pub fn push(&mut self, note: Note, words: usize) {
        self.batch.notes.push(note);
        self.weight += NOTE_WEIGHT + words;
    }

    /// Adds the words of the last note, a tape.
    pub fn push_words(&mut self, words: &[u64]) {
        self.batch.words.extend_from_slice(words);
    }

    /// Takes the scribe back, with what came of its last batch.
    fn recall(&mut self) -> (Job, Result<(), Error>) {
        let returned = || self.worker.as_ref()?.done.recv().ok();
        self.idle.take().map(|job| (job, Ok(()))).or_else(returned).expect("the trace's thread has not panicked")
    }

    /// Hands the batch to the worker if it is full.
    pub fn pass_on(&mut self) -> Result<(), Error> {
        if self.weight < FULL {
            return Ok(());
        }
        self.worker = self.worker.take().or_else(Worker::start);
        match (self.recall(), &self.worker) {
            (((scribe, spare), Ok(())), Some(worker)) => {
                self.weight = 0;
                let job = (scribe, std::mem::replace(&mut self.batch, spare));
                worker.jobs.send(job).expect("the trace's thread has not panicked");
                Ok(())
            }
            ((job, result), _) => {
                self.idle = Some(job);
                result.and_then(|()| self.catch_up().map(drop))
            }
        }
    }

    /// Has the scribe work through all the notes, the last of them on this thread.
    pub fn catch_up(&mut self) -> Result<&mut Scribe, Error> {
        let (job, result) = self.recall();
        let (scribe, _) = self.idle.insert(job);
        self.weight = 0;
        result.and_then(|()| scribe.take(&mut self.batch)).map(|()| &mut **scribe)
    }

    pub fn finish(mut self) -> Result<u64, Error> {
        self.catch_up()?;
        let ((scribe, _), _) = self.recall();
        scribe.finish()
    }
}
