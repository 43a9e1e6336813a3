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
#[test]
fn seeds() { for seed in 0..100 { let t=std::time::Instant::now(); if let Err(e) = stress::run(seed) { println!("{e} {:?}\n", t.elapsed()); } } }

struct Exp { d: std::collections::VecDeque<usize>, age: f32, mem: usize, bias: f32, lifo: bool }
impl crate::path::PathChoice for Exp {
    fn choose(&mut self, paths: &mut crate::path::Paths) -> usize {
        let recent = self.d.pop_front().filter(|&path| paths.is_up(path));
        let first = recent.unwrap_or_else(|| paths.random());
        let second = paths.random();
        let mean = paths.mean_rtt().as_secs_f32();
        let ex = |p| paths.rtt(p).map_or(0.0, |r| (r.as_secs_f32()-mean) * self.age*mean/(self.age*mean+paths.rtt_age(p).unwrap().as_secs_f32()));
        if ex(second) + if recent.is_some() {if self.lifo {self.bias*mean*fastrand::f32()} else {(0.1+self.bias*fastrand::f32())*mean}} else {0.0} < ex(first) { second } else { first }
    }
    fn on_delivered(&mut self, path: usize, _rtt: Duration) { if self.mem > 0 { if self.d.len()==self.mem {self.d.pop_front();} self.d.push_back(path);} }
}
#[test]
fn choices() {
    for line in std::env::var("X").unwrap().split(';') {
        let v: Vec<f32> = line.split_whitespace().map(|x| x.parse().unwrap()).collect();
        let (paths, mem, age, bias, lifo) = (v[0] as usize, v[1] as usize, v[2], v[3], v[4]>0.0);
        let c = Config::default().data_path(crate::DataPath::Uc).paths(paths).path_choice(move || Exp{d:Default::default(), age, mem, bias, lifo});
        let c = if age < 0.0 { c.path_choice_named("round-robin").unwrap() } else { c };
        let mut s = Scenario::new(Pattern::Permutation); s.leaves = 8;
        let r = s.run(&c).unwrap();
        let mut s = Scenario::new(Pattern::Permutation); (s.leaves, s.hosts_per_leaf, s.spines, s.queue, s.base_rtt, s.link_rate) = (2,4,4,262144,Duration::from_micros(100), 200_000_000);
        let small: Vec<_> = (0..4).map(|seed| {s.seed=seed; (s.run(&c.clone().data_path(crate::DataPath::Udp)).unwrap().goodputs[0]/2e6) as u32}).collect();
        println!("{line}: {:.3} {:.3} ovf {} {:?} {small:?}", r.goodputs[0]/400e9, r.goodputs[r.goodputs.len()/2]/400e9, r.overflows, r.senders.rtt);
    }
}
