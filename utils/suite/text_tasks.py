"""Text encoders as applications call them: on long texts, on batches, to classify."""

from functools import partial

import torch
import transformers
from torch import Tensor, nn

from suite.architectures import Bert
from suite.export import Exported, Inputs, main, tokens


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        config = transformers.DistilBertConfig()
        self.model = transformers.DistilBertForSequenceClassification(config)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


def sentences() -> Inputs:
    """Padded to the longest, as a tokenizer does."""
    lengths = torch.tensor([23, 128, 9, 61, 40, 15, 87, 32])
    mask = (torch.arange(int(lengths.max())) < lengths[:, None]).long()
    return {
        "input_ids": torch.randint(1, 30000, mask.shape) * mask,
        "attention_mask": mask,
    }


MINILM = partial(Bert, hidden_size=384, num_hidden_layers=6, intermediate_size=1536)

if __name__ == "__main__":
    main(
        {
            "bert_512": Exported(Bert, partial(tokens, 512), 17, dynamic=True),
            "minilm_padded": Exported(MINILM, sentences, 17, dynamic=True),
            "classifier": Exported(Classifier, tokens, 17, dynamic=True),
        }
    )
