//! What deploy/ holds, given to the programs that will read it.

mod chart;
mod cluster;
mod debian;
mod pipelines;
mod terraform;
