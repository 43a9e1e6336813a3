use super::*;

#[test]
fn every_message_arrives_once_and_intact_under_all_faults() {
    let mut total = Stats::default();
    (0..200).for_each(|seed| total.add(stress::run(seed).unwrap()));
    println!("{total:?}");
}
#[test]
fn explore() {
    for pattern in [Pattern::Permutation, Pattern::Incast] { for cc in ["cubic","swift","eqds"] {
        let t = std::time::Instant::now();
        let r = Scenario::new(pattern).run(&Config::default().data_path(crate::DataPath::Uc).congestion_control_named(cc).unwrap()).unwrap();
        println!("{pattern:?} {cc} {:.3} {:.3} ovf {} {:?} {:?} {:?} {:?}", r.goodputs[0]/400e9, r.goodputs[r.goodputs.len()/2]/400e9, r.overflows, r.idle_latency, r.latencies.get(r.latencies.len()*999/1000), t.elapsed(), r.senders);
    }}
    for c in [1, 235] { println!("{:?}", cost::measure(&Config::default().data_path(crate::DataPath::Uc).paths(256), c, 4096, 3_000_000)); }
}
