use regretta_graph::{Buckets, Error, Oversize};

fn pieces(oversize: Oversize, len: usize) -> Vec<(usize, Option<usize>)> {
    let buckets = Buckets::new([8, 1, 4, 4], oversize).unwrap();
    buckets.pieces(len).map(|piece| (piece.items.len(), piece.bucket)).collect()
}

#[test]
fn a_size_takes_the_least_bucket_and_one_past_all_is_split_or_eager() {
    for oversize in [Oversize::Split, Oversize::Eager] {
        let expected = [vec![], vec![(1, Some(1))], vec![(2, Some(4))], vec![(8, Some(8))]];
        assert_eq!([0, 1, 2, 8].map(|len| pieces(oversize, len)), expected);
    }
    assert_eq!(pieces(Oversize::Split, 19), [(8, Some(8)), (8, Some(8)), (3, Some(4))]);
    assert_eq!(pieces(Oversize::Eager, 19), [(19, None)]);
    assert!(Buckets::new([], Oversize::Split).is_err() && Buckets::new([0, 2], Oversize::Split).is_err());
}

#[test]
fn padding_never_reaches_a_result() {
    for oversize in [Oversize::Split, Oversize::Eager] {
        let buckets = Buckets::new([2, 5], oversize).unwrap();
        for len in 0..13 {
            let double = |padded: &[i32], bucket: Option<usize>| {
                assert!(bucket.map_or(len > 5, |bucket| bucket == padded.len()));
                Ok::<_, Error>(padded.iter().map(|item| 2 * item).collect())
            };
            assert_eq!(
                buckets.run(&Vec::from_iter(0..len), &-1, double),
                Ok((0..len).map(|item| 2 * item).collect())
            );
        }
        let short = buckets.run(&[1], &0, |_, _| Ok::<_, Error>(vec![7]));
        assert_eq!(short.unwrap_err().to_string(), "a piece of 2 items gave 1 results");
    }
}
