//! Protobuf's codec, with a limit on what a request may unfold into.
//!
//! Two bytes on the wire are an empty item of a list, which takes a hundred times that in memory. So a request's fields
//! are counted before any is decoded.

use prost::{
    Message, Name,
    bytes::Buf,
    encoding::{DecodeContext, WireType, decode_key, skip_field},
};
use tonic::{
    Status,
    codec::{self, DecodeBuf},
};
use tonic_prost::{ProstCodec, ProstDecoder, ProstEncoder};

use crate::work::MAX_BATCH;

/// An import's unit has the most fields of any item of a list: ten, with the one that holds it.
const MOST_FIELDS: usize = 12 * MAX_BATCH;
/// A request's lists are its own fields, or those of one message in it.
const LIST_DEPTH: u32 = 1;

#[derive(Default)]
pub(crate) struct Codec<Sent, Received>(ProstCodec<Sent, Received>);

pub(crate) struct Decoder<Received>(ProstDecoder<Received>);

impl<Sent: Message + 'static, Received: Name + Default + 'static> codec::Codec for Codec<Sent, Received> {
    type Encode = Sent;
    type Decode = Received;
    type Encoder = ProstEncoder<Sent>;
    type Decoder = Decoder<Received>;

    fn encoder(&mut self) -> Self::Encoder {
        self.0.encoder()
    }

    fn decoder(&mut self) -> Self::Decoder {
        Decoder(self.0.decoder())
    }
}

impl<Received: Name + Default> codec::Decoder for Decoder<Received> {
    type Item = Received;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<Received>, Status> {
        if Received::NAME.ends_with("Request") && fields(message.chunk(), LIST_DEPTH) > MOST_FIELDS {
            return Err(Status::invalid_argument(format!("a list may have at most {MAX_BATCH} items")));
        }
        self.0.decode(message)
    }
}

/// Counts up to just past the limit, or to the first bytes that are no field.
fn fields(mut message: &[u8], depth: u32) -> usize {
    let mut count = 0;
    while count <= MOST_FIELDS
        && let Ok((tag, wire_type)) = decode_key(&mut message)
    {
        let mut value = message;
        if skip_field(wire_type, tag, &mut message, DecodeContext::default()).is_err() {
            break;
        }
        count += 1;
        if depth > 0
            && wire_type == WireType::LengthDelimited
            && let Ok(length) = prost::decode_length_delimiter(&mut value)
        {
            count += fields(&value[..length], depth - 1);
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1;

    #[test]
    fn the_fullest_request_is_within_the_limit_and_a_flood_is_not() {
        let text = || "x".to_owned();
        let unit = v1::UnitResult {
            unit: 1,
            solutions: text(),
            worker: text(),
            confirmed_by: text(),
            machine: text(),
            engine: text(),
            confirmed_by_machine: text(),
            confirmed_by_engine: text(),
            disputed: true,
        };
        let import = |units| v1::ImportUnitsRequest { units, ..Default::default() }.encode_to_vec();
        let report = v1::Report { held: vec![v1::HeldUnit::default(); 200_000], ..Default::default() };
        let report = v1::WorkRequest { message: Some(v1::work_request::Message::Report(report)) }.encode_to_vec();
        let requests = [import(vec![unit; MAX_BATCH]), import(vec![v1::UnitResult::default(); 200_000]), report];
        assert_eq!(requests.map(|request| fields(&request, LIST_DEPTH) > MOST_FIELDS), [false, true, true]);
    }
}
