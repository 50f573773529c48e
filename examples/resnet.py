"""What does ResNet-18 look at in a photograph? `python resnet.py PHOTO` needs torch and timm."""

import sys

import matplotlib.pyplot as plt
import timm
import torch
from torchvision.transforms import Normalize

import revcor

resnet = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
# revcor gives images from 0 to 1, on the device that the weights are on.
network = torch.nn.Sequential(Normalize(resnet.pretrained_cfg["mean"], resnet.pretrained_cfg["std"]), resnet)
network.to("cuda" if torch.cuda.is_available() else "cpu")

revcor.probe("resnet", sys.argv[1], network, size=(224, 224), trials=500).plot("z")
plt.savefig("resnet.png", dpi=150)
